apiVersion: v1
kind: Service
metadata:
  name: paasgate
  namespace: paasgate-system
spec:
  selector:
    app.kubernetes.io/name: paasgate
  ports:
    - name: https
      port: 443
      targetPort: https
    - name: metrics
      port: 8080
      targetPort: metrics

apiVersion: v1
kind: Service
metadata:
  name: paasgate-controller
  namespace: paasgate-system
spec:
  selector:
    app.kubernetes.io/name: paasgate-controller
  ports:
    - name: https
      port: 443
      targetPort: https
    - name: metrics
      port: 8080
      targetPort: metrics

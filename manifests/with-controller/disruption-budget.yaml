apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: paasgate-controller
  namespace: paasgate-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # a broken replica must not hold up a drain
  selector:
    matchLabels:
      app.kubernetes.io/name: paasgate-controller

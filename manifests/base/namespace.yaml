apiVersion: v1
kind: Namespace
metadata:
  name: paasgate-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# GKE admits Pods of a system priority class only where a quota names that class.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: paasgate
  namespace: paasgate-system
spec:
  hard:
    pods: '100'
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [system-cluster-critical]

# No portable selector names the API server, and its address and port differ by cluster. So the webhook's port is
# open to all, and egress is left alone.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: paasgate-controller
  namespace: paasgate-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: paasgate-controller
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 8443
    # Probes come from the Pod's own node, which a NetworkPolicy always lets in.
    - from:
        - namespaceSelector:
            matchLabels:
              metrics: enabled
      ports:
        - port: 8080

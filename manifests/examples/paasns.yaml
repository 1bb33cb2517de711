# Asks for the namespace my-paas-my-ns.
apiVersion: cpet.belastingdienst.nl/v1alpha2
kind: PaasNS
metadata:
  name: my-ns
  namespace: my-paas-argocd
spec:
  groups: [developers]

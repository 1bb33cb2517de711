# Denied: no Paas claims the namespace default.
apiVersion: cpet.belastingdienst.nl/v1alpha2
kind: PaasNS
metadata:
  name: stray
  namespace: default
spec:
  groups: [developers]

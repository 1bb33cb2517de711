# Lives in the namespace that paasns.yaml asks for, and asks for my-paas-feature.
apiVersion: cpet.belastingdienst.nl/v1alpha2
kind: PaasNS
metadata:
  name: feature
  namespace: my-paas-my-ns
spec:
  groups: [developers]

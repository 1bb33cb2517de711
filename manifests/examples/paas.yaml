# It claims my-paas-argocd, and my-paas-ns1 to my-paas-ns3.
apiVersion: cpet.belastingdienst.nl/v1alpha2
kind: Paas
metadata:
  name: my-paas
spec:
  quota: { limits.cpu: '4' }
  capabilities:
    argocd: {}
  namespaces:
    ns1: {}
    ns2: {}
    ns3: {}
  groups:
    developers:
      users: [developer]

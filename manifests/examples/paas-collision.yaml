# Denied: "my-paas-my" plus "ns" is the namespace that my-paas has through its PaasNS "my-ns".
apiVersion: cpet.belastingdienst.nl/v1alpha2
kind: Paas
metadata:
  name: my-paas-my
spec:
  quota: { limits.cpu: '4' }
  namespaces:
    ns: {}

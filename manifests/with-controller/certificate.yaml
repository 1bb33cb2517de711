apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: paasgate-controller
  namespace: paasgate-system
spec:
  dnsNames:
    - paasgate-controller.paasgate-system.svc
  secretName: paasgate-controller-tls
  duration: 2160h # 90 days
  renewBefore: 720h
  usages: [digital signature, server auth]
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: paasgate-ca

{{- if not .Values.caBundle }}
# A long-lived CA signs a short-lived certificate. A renewal then leaves the webhooks' caBundle as it is, so it does
# not matter that the new certificate reaches the Pods a minute late.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: paasgate-self-signed
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: paasgate-ca
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
spec:
  isCA: true
  commonName: paasgate CA
  secretName: paasgate-ca
  duration: 87600h # ten years
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Never # so that a renewed CA still vouches for the certificate in use
  issuerRef:
    kind: Issuer
    name: paasgate-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: paasgate-ca
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
spec:
  ca:
    secretName: paasgate-ca
---
{{ include "paasgate.certificate" (list . "paasgate") }}
{{- end }}

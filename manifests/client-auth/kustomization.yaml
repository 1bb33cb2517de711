# Only callers with a certificate from ca.crt, which you put in this folder, get an answer.
# Set up every API server first, with the files in api-server/: see docs/security.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: paasgate-client-ca
    namespace: paasgate-system
    files:
      - ca.crt
patches:
  - target:
      kind: Deployment
      name: paasgate
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --client-ca-file=/etc/paasgate/client-ca/ca.crt
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: { name: client-ca, mountPath: /etc/paasgate/client-ca, readOnly: true }
      - op: add
        path: /spec/template/spec/volumes/-
        value: { name: client-ca, configMap: { name: paasgate-client-ca } }

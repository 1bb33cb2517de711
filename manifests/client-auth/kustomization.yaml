# Only callers with a certificate from ca.crt, which you put in this folder, get an answer.
# Set up every API server first, with the files in api-server/: see docs/security.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: paasgate-client-ca
    namespace: paasgate-system
    files:
      - ca.crt
components:
  - from-overlay

# For a cluster without cert-manager. Put your CA's certificate in this folder as ca.crt, and make the Secret
# paasgate-tls yourself: see docs/kustomize.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
secretGenerator:
  - name: ca-bundle
    files:
      - ca=ca.crt
components:
  - from-overlay

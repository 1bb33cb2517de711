# Small stand-ins for the operator's CRDs, to try paasgate where opr-paas is not installed.
# They have the same names, so use `kubectl create -k`, which refuses to replace the real ones.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - paas.yaml
  - paasns.yaml
  - paasconfig.yaml

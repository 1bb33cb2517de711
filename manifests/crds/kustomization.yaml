# kubectl apply -k manifests/crds
# For a cluster without opr-paas. These have the names of the operator's CRDs, and would replace them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - paas.yaml
  - paasns.yaml
  - paasconfig.yaml
# To delete a CRD is to delete every object of its kind, so no GitOps tool may prune these.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  kustomize.toolkit.fluxcd.io/prune: disabled

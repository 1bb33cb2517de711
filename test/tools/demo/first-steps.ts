/** What `make dev` suggests. After these, the README's examples work. */
export const FIRST_STEPS = `kubectl apply -f manifests/examples/paas.yaml -f manifests/examples/storage.yaml
for name in my-paas-argocd my-paas-ns1; do
  kubectl create namespace $name
  kubectl label namespace $name cpet.belastingdienst.nl/managed-by-paas=my-paas
done
kubectl apply -f manifests/examples/paasns.yaml
paasgate tree`;

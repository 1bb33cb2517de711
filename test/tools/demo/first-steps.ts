/** What `make dev` suggests. After these, the README's examples work. */
export const FIRST_STEPS = `kubectl apply -f manifests/examples/paas.yaml -f manifests/examples/storage.yaml
kubectl wait --for=condition=Ready paas/my-paas
kubectl --as developer apply -f manifests/examples/paasns.yaml
kubectl --as developer -n my-paas-argocd wait --for=condition=Ready paasns/my-ns
paasgate tree`;

# kubectl apply -f manifests/node-age/namespace.yaml
# kubectl apply -k manifests/node-age
#
# The namespace holds the saved ages. It is not listed here, so that `kubectl delete -k` leaves them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - cron-job.yaml
components:
  # The Job is for kubeadm. On another distribution, turn on one of these:
  # - k3s # with etcd
  # - k3s-kine # with SQLite, which is k3s's default, or another SQL database
  # - rke2 # with etcd
  # - talos # with etcd
  #
  # - daily-save # saves the ages each day, so that forgetting to save loses nothing
  - ../image

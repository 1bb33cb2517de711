# Not for `kubectl apply`. `kubectl kustomize` prints a patch for etcd's static Pod: see docs/node-age-job.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - etcd-patch.yaml
components:
  - ../image

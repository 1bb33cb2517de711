# The image of the webhook and of node-age. `make image IMAGE=...` writes its name here.
# Until then the name stays `paasgate`, which is what an overlay's `images:` matches.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  - name: paasgate
    newName: paasgate
    newTag: '0.2.0'

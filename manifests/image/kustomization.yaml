# The image of the webhook and of node-age. `make image IMAGE=...` writes its name here.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  - name: paasgate
    newName: localhost/paasgate:0.1.0

# A Node, as a machine registers it after a re-image.
apiVersion: v1
kind: Node
metadata:
  name: worker-1

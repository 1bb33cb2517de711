# The Job on k3s without etcd, where kine stands in for it on a Unix socket.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: job.yaml
  - target: { kind: CronJob, name: paasgate-node-age }
    patch: |
      - { op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/args/-, value: '--endpoints=unix:///run/kine.sock' }

# kubectl apply -k manifests/node-age
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: paasgate-node-age
    includeTemplates: true
resources:
  - namespace.yaml
  - cron-job.yaml
components:
  - ../image

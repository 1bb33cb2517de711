# A scheduled audit that keeps a Report in each namespace. It needs the CRDs of openreports.io.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
  - cron-job.yaml
components:
  - ../image

# Half of secret-path: the API server calls at the secret paths, and the Pods answer at any.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replacements:
  - source: { kind: Secret, name: paasgate-paths, fieldPath: stringData.validate }
    targets:
      - select: { kind: ValidatingWebhookConfiguration, name: paasgate }
        fieldPaths: ['webhooks.[name=^(tenancy|deletions)].clientConfig.service.path']
        options: { delimiter: /, index: 2 }
  - source: { kind: Secret, name: paasgate-paths, fieldPath: stringData.mutate }
    targets:
      - select: { kind: MutatingWebhookConfiguration, labelSelector: app.kubernetes.io/name=paasgate }
        fieldPaths: [webhooks.*.clientConfig.service.path]
        options: { delimiter: /, index: 2 }
      - select: { kind: ValidatingWebhookConfiguration, name: paasgate }
        fieldPaths: ['webhooks.[name=^workloads].clientConfig.service.path']
        options: { delimiter: /, index: 2 }

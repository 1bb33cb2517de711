# own-certificate, with the CA from a Secret `ca-bundle` that your overlay generates: see docs/kustomize.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replacements:
  - source:
      kind: Secret
      name: ca-bundle
      fieldPath: data.ca
    targets:
      - select:
          kind: MutatingWebhookConfiguration
        fieldPaths: [webhooks.*.clientConfig.caBundle]
        options:
          create: true
      - select:
          kind: ValidatingWebhookConfiguration
        fieldPaths: [webhooks.*.clientConfig.caBundle]
        options:
          create: true
patches:
  - target:
      group: cert-manager.io
    patch: |
      $patch: delete
      kind: any
      metadata:
        name: any
  - target:
      kind: (Mutating|Validating)WebhookConfiguration
    patch: |
      - op: remove
        path: /metadata/annotations/cert-manager.io~1inject-ca-from
  # That Secret is never applied. It only turns the CA into the base64 that caBundle wants.
  - target: { kind: Secret, name: ca-bundle }
    patch: |
      kind: any
      metadata:
        name: any
        annotations: { config.kubernetes.io/local-config: 'true' }

# For a cluster without cert-manager. Put your CA's certificate in this folder as ca.crt, and make the Secret
# paasgate-tls yourself: see docs/install.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# Never applied. It only turns ca.crt into the base64 that caBundle wants.
secretGenerator:
  - name: ca-bundle
    files:
      - ca=ca.crt
    options:
      annotations:
        config.kubernetes.io/local-config: 'true'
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

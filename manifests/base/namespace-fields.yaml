# The fields in which kustomize fills in $(PAASGATE_NAMESPACE).
varReference:
  - { kind: Certificate, path: spec/dnsNames }
  - { kind: MutatingWebhookConfiguration, path: webhooks/namespaceSelector/matchExpressions/values }
  - { kind: ValidatingWebhookConfiguration, path: webhooks/namespaceSelector/matchExpressions/values }
  - { kind: ValidatingAdmissionPolicy, path: spec/matchConditions/expression }
  - { kind: ValidatingAdmissionPolicy, path: spec/matchConstraints/namespaceSelector/matchExpressions/values }

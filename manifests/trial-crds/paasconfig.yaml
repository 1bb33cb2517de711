apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: paasconfig.cpet.belastingdienst.nl
spec:
  group: cpet.belastingdienst.nl
  scope: Cluster
  names: { kind: PaasConfig, plural: paasconfig, singular: paasconfig }
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: { type: object, x-kubernetes-preserve-unknown-fields: true }
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                capabilities:
                  type: object
                  additionalProperties: { type: object, x-kubernetes-preserve-unknown-fields: true }
                validations:
                  type: object
                  additionalProperties: { type: object, additionalProperties: { type: string } }

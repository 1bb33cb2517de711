apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: paas.cpet.belastingdienst.nl
spec:
  group: cpet.belastingdienst.nl
  scope: Cluster
  names: { kind: Paas, plural: paas, singular: paas }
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
                namespaces:
                  type: object
                  additionalProperties: { type: object, x-kubernetes-preserve-unknown-fields: true }
                capabilities:
                  type: object
                  additionalProperties: { type: object, x-kubernetes-preserve-unknown-fields: true }
                groups:
                  type: object
                  additionalProperties: { type: object, x-kubernetes-preserve-unknown-fields: true }

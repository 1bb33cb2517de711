apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: paasns.cpet.belastingdienst.nl
spec:
  group: cpet.belastingdienst.nl
  scope: Namespaced
  names: { kind: PaasNS, plural: paasns, singular: paasns }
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
              properties:
                paas: { type: string }
                groups: { type: array, items: { type: string } }
                secrets: { type: object, additionalProperties: { type: string } }

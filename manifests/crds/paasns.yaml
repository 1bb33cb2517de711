apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: paasns.cpet.belastingdienst.nl
spec:
  group: cpet.belastingdienst.nl
  scope: Namespaced
  names: { kind: PaasNS, plural: paasns, singular: paasns, shortNames: [pns] }
  conversion: { strategy: None }
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns: &columns
        - { name: Provides, type: string, jsonPath: .status.namespace }
        - { name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status' }
        - { name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason' }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
        - { name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1 }
      schema: &schema
        openAPIV3Schema:
          description: Asks for the namespace <paas>-<name>, for the Paas that its own namespace belongs to.
          type: object
          properties:
            spec:
              type: object
              properties:
                paas:
                  description: If set, it must be the Paas that this namespace belongs to.
                  type: string
                groups:
                  description: Restricts access to these keys of the Paas's spec.groups. None means all.
                  type: array
                  items: { type: string }
                secrets: &secrets
                  description: Only opr-paas provides secrets.
                  type: object
                  additionalProperties: { type: string }
                sshSecrets: *secrets
            status:
              type: object
              # Tools that wait for an object take one without a status for done.
              default: { observedGeneration: -1 }
              properties:
                observedGeneration: { type: integer, format: int64 }
                namespace: { description: The namespace that it asks for., type: string }
                conditions:
                  description: Ready, and Supported=False if the spec asks for something that paasgate does not provide.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: { type: string }
                      status: { type: string, enum: ['True', 'False', Unknown] }
                      reason: { type: string }
                      message: { type: string }
                      observedGeneration: { type: integer, format: int64 }
                      lastTransitionTime: { type: string, format: date-time }
    - name: v1alpha1
      served: true
      storage: false
      subresources: { status: {} }
      additionalPrinterColumns: *columns
      schema: *schema

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: paasconfig.cpet.belastingdienst.nl
spec:
  group: cpet.belastingdienst.nl
  scope: Cluster
  names: { kind: PaasConfig, plural: paasconfig, singular: paasconfig }
  conversion: { strategy: None }
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: { status: {} }
      schema: &schema
        openAPIV3Schema:
          description: What holds for every Paas. A cluster has one at most. Fields that only opr-paas reads are kept.
          type: object
          properties:
            status: { type: object, x-kubernetes-preserve-unknown-fields: true }
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                rolemappings:
                  description: The ClusterRoles for each role that a group can name. "default" is for a group that names none.
                  type: object
                  additionalProperties: { type: array, items: { type: string } }
                capabilities:
                  type: object
                  additionalProperties:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      quotas:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          defaults:
                            description: The capability's quota, for each resource that its Paas does not name.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              pattern: '^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                validations:
                  description: Patterns for names, such as paasNs.name and paas.namespaceName.
                  type: object
                  additionalProperties: { type: object, additionalProperties: { type: string } }
    - name: v1alpha1
      served: true
      storage: false
      subresources: { status: {} }
      schema: *schema

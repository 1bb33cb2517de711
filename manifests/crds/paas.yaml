# Both versions are served without a conversion webhook, so each must accept all that the other stores. They differ
# in one default: a capability is enabled by being there in v1alpha2, and only by `enabled: true` in v1alpha1.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: paas.cpet.belastingdienst.nl
spec:
  group: cpet.belastingdienst.nl
  scope: Cluster
  names: { kind: Paas, plural: paas, singular: paas }
  conversion: { strategy: None }
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns: &columns
        - { name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status' }
        - { name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason' }
        - { name: Namespaces, type: integer, jsonPath: .status.namespaceCount }
        - { name: Quota, type: string, jsonPath: .status.usage }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
        - { name: Requestor, type: string, jsonPath: .spec.requestor, priority: 1 }
        - { name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1 }
      schema:
        openAPIV3Schema:
          description: &about A tenant, with its namespaces, one quota over all of them, and who has access.
          type: object
          properties:
            spec:
              type: object
              properties:
                requestor: &requestor
                  description: Who asked for this Paas.
                  type: string
                quota: &quota
                  description: The total of each resource, named as in a ResourceQuota.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: '^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                groups: &groups
                  description: Who has access, by a key that a namespace or a PaasNS can name.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      users: { description: User names., type: array, items: { type: string } }
                      query:
                        description: A group, by name or as in "CN=devs,OU=groups". It takes the place of users.
                        type: string
                      roles:
                        description: Keys of the PaasConfig's rolemappings. None means "default".
                        type: array
                        items: { type: string }
                secrets: &secrets
                  description: Only opr-paas provides secrets.
                  type: object
                  additionalProperties: { type: string }
                sshSecrets: *secrets
                managedByPaas: &operator-only
                  description: Only opr-paas reads this.
                  type: string
                namespaces: &namespaces
                  description: >-
                    The Paas gets the namespace <paas>-<name> for each name. A list of names, or a map from each name to
                    its settings, in which "groups" restricts access to those keys of spec.groups.
                  x-kubernetes-preserve-unknown-fields: true
                  items: { type: string }
                  additionalProperties:
                    type: object
                    properties:
                      groups: { type: array, items: { type: string } }
                      secrets: *secrets
                capabilities:
                  description: &capabilities Each gets the namespace <paas>-<name>, with a quota of its own if it has one.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      enabled: { type: boolean, default: true }
                      quota: *quota
                      extra_permissions: &extra-permissions
                        description: Only opr-paas provides these.
                        type: boolean
                      custom_fields: &custom-fields
                        description: Only opr-paas reads these.
                        type: object
                        additionalProperties: { type: string }
                      secrets: *secrets
                      sshSecrets: *secrets
                      gitUrl: *operator-only
                      gitRevision: *operator-only
                      gitPath: *operator-only
            status: &status
              type: object
              # Tools that wait for an object take one without a status for done.
              default: { observedGeneration: -1 }
              properties:
                observedGeneration: { type: integer, format: int64 }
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
                namespaces:
                  description: Each namespace that the Paas has or asks for.
                  type: array
                  items:
                    type: object
                    properties:
                      name: { type: string }
                      state: { description: 'Ready, or why it is not.', type: string }
                      message: { type: string }
                namespaceCount: { description: 'How many exist, released ones too.', type: integer }
                quota:
                  description: Used beside total, for the Paas and for each capability that has its own quota.
                  type: array
                  items:
                    type: object
                    properties:
                      capability: { type: string }
                      total: { type: object, additionalProperties: { type: string } }
                      used: { type: object, additionalProperties: { type: string } }
                usage: { description: The same in one line., type: string }
    - name: v1alpha1
      served: true
      storage: false
      subresources: { status: {} }
      additionalPrinterColumns: *columns
      schema:
        openAPIV3Schema:
          description: *about
          type: object
          properties:
            spec:
              type: object
              properties:
                requestor: *requestor
                quota: *quota
                groups: *groups
                secrets: *secrets
                sshSecrets: *secrets
                managedByPaas: *operator-only
                namespaces: *namespaces
                capabilities:
                  description: *capabilities
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      enabled: { type: boolean, default: false }
                      quota: *quota
                      extra_permissions: *extra-permissions
                      custom_fields: *custom-fields
                      secrets: *secrets
                      sshSecrets: *secrets
                      gitUrl: *operator-only
                      gitRevision: *operator-only
                      gitPath: *operator-only
            status: *status

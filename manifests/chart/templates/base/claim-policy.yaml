# RBAC cannot limit a patch to one field, and whoever may patch a claim may have it deleted, by giving it an owner
# that does not exist. This policy leaves paasgate the keys in which it records a volume's group.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: paasgate-claims
  labels: { app.kubernetes.io/name: paasgate }
  annotations:
    helm.sh/resource-policy: keep # for its paramKind
spec:
  failurePolicy: Fail
  # Unused here. Once no policy has claims as parameters, the API server stops following them until it restarts, and a
  # hold that was lifted or uninstalled and then put back would miss every later claim.
  paramKind: { apiVersion: v1, kind: PersistentVolumeClaim }
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [persistentvolumeclaims]
  matchConditions:
    - name: by-paasgate
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:paasgate'
  variables:
    - name: own
      expression: >-
        {'annotations': ['paasgate.io/fs-group', 'paasgate.io/fs-group-changed'], 'labels': ['paasgate.io/has-group']}
    - name: before
      expression: >-
        {'annotations': oldObject.metadata.?annotations.orValue({}), 'labels': oldObject.metadata.?labels.orValue({})}
    - name: after
      expression: >-
        {'annotations': object.metadata.?annotations.orValue({}), 'labels': object.metadata.?labels.orValue({})}
  validations:
    - expression: object.spec == oldObject.spec
      message: paasgate may not change a claim's spec
      reason: Forbidden
    # The API server keeps the other fields of metadata itself.
    - expression: >-
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?generateName == oldObject.metadata.?generateName
      message: paasgate may not change a claim's owners, finalizers or generateName
      reason: Forbidden
    - expression: >-
        variables.own.all(field,
          variables.before[field].all(key, key in variables.own[field] || key in variables.after[field]) &&
          variables.after[field].all(key, key in variables.own[field] ||
            variables.before[field][?key] == variables.after[field][?key]))
      message: paasgate may change no label or annotation of a claim but those of its record
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: paasgate-claims
  labels: { app.kubernetes.io/name: paasgate }
  annotations:
    helm.sh/resource-policy: keep # for its paramKind
spec:
  policyName: paasgate-claims
  validationActions: [Deny]

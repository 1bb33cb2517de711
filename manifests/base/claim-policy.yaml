# RBAC cannot limit a patch to one field, and whoever may patch a claim may have it deleted, by giving it an owner
# that does not exist. This policy leaves paasgate the one annotation in which it records a volume's group.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: paasgate-claims
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [persistentvolumeclaims]
  matchConditions:
    - name: by-paasgate
      expression: request.userInfo.username == 'system:serviceaccount:paasgate-system:paasgate'
  variables:
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
  validations:
    - expression: object.spec == oldObject.spec
      message: paasgate may not change a claim's spec
      reason: Forbidden
    # The API server keeps the other fields of metadata itself.
    - expression: >-
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?generateName == oldObject.metadata.?generateName
      message: paasgate may not change a claim's labels, owners, finalizers or generateName
      reason: Forbidden
    - expression: >-
        variables.before.all(key, key == 'paasgate.io/fs-group' || key in variables.after) &&
        variables.after.all(key, key == 'paasgate.io/fs-group' || variables.before[?key] == variables.after[?key])
      message: paasgate may change no annotation of a claim but paasgate.io/fs-group
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: paasgate-claims
spec:
  policyName: paasgate-claims
  validationActions: [Deny]

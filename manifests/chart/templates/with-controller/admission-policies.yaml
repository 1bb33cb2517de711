{{- if .Values.controller.enabled }}
# RBAC cannot confine a right to the namespaces that have a label. These policies do that for the controller.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: paasgate-controller-namespaces
  labels: { app.kubernetes.io/name: paasgate }
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [namespaces]
  matchConditions:
    - name: by-the-controller
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:paasgate-controller$')
  variables:
    - name: paas
      expression: >-
        (object == null ? oldObject : object).metadata.?labels[?'cpet.belastingdienst.nl/managed-by-paas'].orValue('')
    - name: formerHolder
      expression: >-
        oldObject.metadata.?labels[?'cpet.belastingdienst.nl/managed-by-paas'].orValue(
        oldObject.metadata.?annotations[?'paasgate.io/adopt-by'].orValue(''))
  validations:
    - expression: variables.paas != '' && (request.name + '-').startsWith(variables.paas + '-')
      message: the controller may write only a namespace that has the label of the Paas that it is named after
      reason: Forbidden
    - expression: request.operation != 'UPDATE' || variables.formerHolder == variables.paas
      message: the controller may take over a namespace only if an admin has annotated it paasgate.io/adopt-by
      reason: Forbidden
    - expression: request.operation != 'DELETE' || oldObject.metadata.labels[?'paasgate.io/released'].orValue('') == 'deleting'
      message: the controller may delete only a namespace that is marked for that
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: paasgate-controller-namespaces
  labels: { app.kubernetes.io/name: paasgate }
spec:
  policyName: paasgate-controller-namespaces
  validationActions: [Deny]
---
# The objects inside a namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: paasgate-controller-contents
  labels: { app.kubernetes.io/name: paasgate }
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [limitranges, resourcequotas, resourcequotas/status]
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [networkpolicies]
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [rolebindings]
  matchConditions:
    - name: by-the-controller
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:paasgate-controller$')
  validations:
    # When a namespace leaves its Paas, its slice of the quota must still be turned into a quota of its own.
    - expression: >-
        has(namespaceObject.metadata.labels) && 'cpet.belastingdienst.nl/managed-by-paas' in namespaceObject.metadata.labels ||
        request.resource.resource == 'resourcequotas' && oldObject != null &&
        oldObject.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'paasgate'
      message: the controller may write only in the namespaces of a Paas
      reason: Forbidden
    # RBAC alone would also let it bind any role whose rights it holds, such as its own.
    - expression: >-
        request.resource.resource != 'rolebindings' || object == null || dyn(object).roleRef.kind == 'ClusterRole' &&
        authorizer.group('rbac.authorization.k8s.io').resource('clusterroles').name(dyn(object).roleRef.name).check('bind').allowed()
      message: the controller may bind only the roles that the ClusterRole paasgate-controller lists
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: paasgate-controller-contents
  labels: { app.kubernetes.io/name: paasgate }
spec:
  policyName: paasgate-controller-contents
  validationActions: [Deny]
---
# The role by which members read their own Paas and its namespaces, and its binding.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: paasgate-controller-readers
  labels: { app.kubernetes.io/name: paasgate }
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [clusterroles, clusterrolebindings]
  matchConditions:
    - name: by-the-controller
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:paasgate-controller$')
  validations:
    - expression: request.name.startsWith('paasgate:paas:')
      message: the controller may write only cluster-wide roles and bindings whose name begins with paasgate:paas
      reason: Forbidden
    - expression: >-
        object == null || (request.resource.resource == 'clusterrolebindings'
          ? dyn(object).roleRef.name == request.name
          : !has(dyn(object).aggregationRule) && object.metadata.?labels.orValue({}).all(key, key == 'app.kubernetes.io/managed-by') &&
            dyn(object).rules.all(rule, size(rule.?resourceNames.orValue([])) > 0 &&
              rule.resources in [['paas'], ['namespaces']] && rule.verbs == ['get', 'list', 'watch']))
      message: the controller may grant nothing cluster-wide but to read a Paas and its namespaces by name
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: paasgate-controller-readers
  labels: { app.kubernetes.io/name: paasgate }
spec:
  policyName: paasgate-controller-readers
  validationActions: [Deny]
---
# The controller keeps its quota ledgers in ConfigMaps, beside the settings.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: paasgate-controller-ledgers
  labels: { app.kubernetes.io/name: paasgate }
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [configmaps]
  matchConditions:
    - name: by-the-controller
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:paasgate-controller$')
  validations:
    - expression: "[object, oldObject].all(o, o == null || o.metadata.?labels[?'paasgate.io/quota-of'].hasValue())"
      message: the controller may write no ConfigMap but a quota ledger
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: paasgate-controller-ledgers
  labels: { app.kubernetes.io/name: paasgate }
spec:
  policyName: paasgate-controller-ledgers
  validationActions: [Deny]
---
# The controller deletes a namespace after it has found no claim or snapshot there. None may arrive in between.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: paasgate-deleting-namespaces
  labels: { app.kubernetes.io/name: paasgate }
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: { paasgate.io/released: deleting }
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE]
        resources: [persistentvolumeclaims]
      - apiGroups: [snapshot.storage.k8s.io]
        apiVersions: ['*']
        operations: [CREATE]
        resources: [volumesnapshots]
  validations:
    - expression: 'false'
      message: nothing asks for this namespace any more, and paasgate is deleting it; ask for it again to keep it
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: paasgate-deleting-namespaces
  labels: { app.kubernetes.io/name: paasgate }
spec:
  policyName: paasgate-deleting-namespaces
  validationActions: [Deny]
{{- end }}

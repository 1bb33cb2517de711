{{- define "paasgate.pastTheSlice" -}}
object.status.used.exists(name, object.status.used[name] != oldObject.status.used[name] &&
  !object.metadata.annotations['paasgate.io/slice'].split(',').exists(limit, limit.startsWith(name + '=') &&
    !quantity(object.status.used[name]).isGreaterThan(quantity(limit.split('=')[1]))))
{{- end }}
{{- if .Values.controller.enabled }}
# One quota over the namespaces of a Paas. Each namespace has a ResourceQuota whose `hard` is the total, and whose
# annotation holds its slice of that. The API server's quota plugin writes `status.used` before it admits an object.
# The policy refuses such a write past the slice, and the webhook widens the slice first, if the Paas has room.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: paasgate-quota
  labels: { app.kubernetes.io/name: paasgate }
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - { key: paasgate.io/quota-of, operator: Exists }
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [resourcequotas, resourcequotas/status]
  # This matches the writes to refuse. The API server evaluates a condition in a third of the work of a validation.
  # Only the quota plugin is held to the slice: kube-controller-manager must be free to write what it counts.
  # Anyone else needs the right for the whole cluster, which a team does not have.
  matchConditions:
    - name: past-the-slice-or-by-a-team
      expression: >-
        request.userInfo.username == 'system:apiserver' ?
        {{- include "paasgate.pastTheSlice" . | nindent 8 }} :
        !authorizer.group('').resource('resourcequotas').subresource(request.?subResource.orValue(''))
          .check(request.operation.lowerAscii()).allowed()
  validations:
    - expression: request.userInfo.username != 'system:apiserver'
      messageExpression: >-
        'exceeded quota: this namespace may use ' + object.metadata.annotations['paasgate.io/slice'] +
        ' of the quota of Paas "' + object.metadata.labels['paasgate.io/quota-of'] +
        '", and paasgate controller cannot lend it more just now; try again'
      reason: Forbidden
    - expression: request.userInfo.username == 'system:apiserver'
      message: this ResourceQuota follows its Paas; change the quota there
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: paasgate-quota
  labels: { app.kubernetes.io/name: paasgate }
spec:
  policyName: paasgate-quota
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: paasgate-quota
  labels: { app.kubernetes.io/name: paasgate }
  {{- include "paasgate.injectCA" (list . "paasgate-controller") | nindent 2 }}
webhooks:
  - name: quota.paasgate.io
    clientConfig:
      service: { namespace: {{ .Release.Namespace | quote }}, name: paasgate-controller, path: {{ include "paasgate.path" (list . "mutate") }} }
      {{- include "paasgate.caBundle" . | nindent 6 }}
    admissionReviewVersions: [v1]
    objectSelector:
      matchExpressions:
        - { key: paasgate.io/quota-of, operator: Exists }
    rules:
      - { apiGroups: [''], apiVersions: [v1], resources: [resourcequotas/status], operations: [UPDATE] }
    # Without an answer the slice stays as it is, and the policy refuses the write.
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    # The shortest there is. A call holds one of the five workers that check quota for the whole cluster.
    timeoutSeconds: 1
    matchConditions:
      # A write from an outdated copy fails anyway, and the plugin tries again.
      - name: quota-plugin-goes-past-the-slice
        expression: >-
          request.userInfo.username == 'system:apiserver' &&
          object.metadata.resourceVersion == oldObject.metadata.resourceVersion &&
          {{- include "paasgate.pastTheSlice" . | nindent 10 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paasgate-quota
  labels: { app.kubernetes.io/name: paasgate }
rules:
  # The policy sees a patch as an update, and asks for that right.
  - apiGroups: ['']
    resources: [resourcequotas]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: ['']
    resources: [resourcequotas/status]
    verbs: [update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: paasgate-quota
  labels: { app.kubernetes.io/name: paasgate }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: paasgate-quota }
subjects:
  - { kind: ServiceAccount, name: paasgate-controller, namespace: {{ .Release.Namespace | quote }} }
---
# The ledgers.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: paasgate-quota
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
rules:
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: paasgate-quota
  namespace: {{ .Release.Namespace | quote }}
  labels: { app.kubernetes.io/name: paasgate }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: paasgate-quota }
subjects:
  - { kind: ServiceAccount, name: paasgate-controller, namespace: {{ .Release.Namespace | quote }} }
{{- end }}

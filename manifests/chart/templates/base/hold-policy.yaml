{{- if and .Values.holdPods (not .Values.warn) }}
# The Pod webhook fails open, so that paasgate can never stop a cluster. But a Pod that starts without its claim's group
# cannot write, and stays so. While paasgate gives no answer, the API server itself refuses those Pods, and no others.
# Their controllers try again, so they start once paasgate is back.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: paasgate-hold
  labels: { app.kubernetes.io/name: paasgate }
spec:
  failurePolicy: Ignore
  paramKind: { apiVersion: v1, kind: PersistentVolumeClaim }
  matchConstraints:
    resourceRules:
      - { apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE] }
    namespaceSelector:
      matchExpressions:
        - { key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, {{ .Release.Namespace | quote }}] }
    objectSelector:
      matchExpressions:
        - { key: paasgate.io/injected-group, operator: DoesNotExist } # each answer of paasgate's sets it
        - { key: paasgate.io/inject, operator: NotIn, values: [never] }
  # The policy runs once for each claim that has a group, and a condition costs the API server far less than a validation.
  matchConditions:
    - name: writes-to-the-claim-without-a-group
      expression: >-
        has(object.spec.volumes) && !has(object.spec.securityContext.fsGroup) &&
        object.spec.volumes.exists(v,
          has(v.persistentVolumeClaim) && v.persistentVolumeClaim.claimName == params.metadata.name &&
          !v.persistentVolumeClaim.?readOnly.orValue(false) &&
          (dyn(object.spec.containers) + dyn(object.spec.?initContainers.orValue([]))).exists(c,
            c.?volumeMounts.orValue([]).exists(m, m.name == v.name)))
  validations:
    - expression: >-
        !params.metadata.?annotations[?'paasgate.io/fs-group'].orValue('').matches('^[0-9]+$') ||
        object.spec.?os.?name.orValue('') == 'windows' ||
        request.namespace == 'openshift' || request.namespace.startsWith('openshift-') ||
        namespaceObject.metadata.?labels[?'paasgate.io/inject'].orValue('') == 'never' &&
          !(object.metadata.?labels[?'paasgate.io/inject'].orValue('') in ['always', 'new'])
      reason: Forbidden
      messageExpression: >-
        'paasgate did not answer, so this Pod would start without group ' +
        params.metadata.annotations['paasgate.io/fs-group'] + ' of claim ' + params.metadata.name +
        ', and could not write to it. Try again; a controller does that by itself. ' +
        'An admin can let such Pods start without their group: kubectl delete validatingadmissionpolicybinding paasgate-hold'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: paasgate-hold
  labels: { app.kubernetes.io/name: paasgate }
spec:
  policyName: paasgate-hold
  validationActions: [Deny]
  # The claims in the Pod's namespace that the claim reconciler has labelled.
  paramRef:
    selector:
      matchLabels: { paasgate.io/has-group: 'true' }
    parameterNotFoundAction: Allow
{{- end }}

apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: paasgate
  labels: { app.kubernetes.io/name: paasgate }
  {{- include "paasgate.injectCA" (list . "paasgate") | nindent 2 }}
webhooks:
  - name: tenancy.paasgate.io
    clientConfig:
      service: { namespace: {{ .Release.Namespace | quote }}, name: paasgate, path: {{ include "paasgate.path" (list . "validate") }} }
      {{- include "paasgate.caBundle" . | nindent 6 }}
    admissionReviewVersions: [v1]
    rules:
      - apiGroups: [cpet.belastingdienst.nl]
        apiVersions: [v1alpha1, v1alpha2]
        resources: [paas, paasns]
        operations: [CREATE, UPDATE]
    failurePolicy: {{ ternary "Ignore" "Fail" .Values.warn }}
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    # Finalizers must come off, and the operator must go on, while paasgate is down.
    matchConditions:
      - name: not-being-deleted
        expression: '!has(object.metadata.deletionTimestamp)'
      # Go clients add empty fields when they update, so each field is compared with absent counted as empty.
      # The cost must stay linear, which rules out the sets library: past the API server's budget, every update fails.
      - name: changes-what-the-rules-read
        expression: >-
          request.operation == 'CREATE' || object.?spec != oldObject.?spec && (request.resource.resource == 'paasns'
            ? object.?spec.?paas.orValue('') != oldObject.?spec.?paas.orValue('') ||
              object.?spec.?groups.orValue([]) != oldObject.?spec.?groups.orValue([])
            : ['namespaces', 'capabilities'].exists(field,
                [object.?spec[?field].orValue(dyn([]))].exists(now, [oldObject.?spec[?field].orValue(dyn([]))].exists(was,
                  size(now) != size(was) || size(now) > 0 && now != was && (type(now) == list || type(was) == list ||
                    now.exists(name, !(name in was) || now[name].?enabled.orValue(false) != was[name].?enabled.orValue(false)))))))
  # It only warns, so a deletion never waits for paasgate to come back.
  - name: deletions.paasgate.io
    clientConfig:
      service: { namespace: {{ .Release.Namespace | quote }}, name: paasgate, path: {{ include "paasgate.path" (list . "validate") }} }
      {{- include "paasgate.caBundle" . | nindent 6 }}
    admissionReviewVersions: [v1]
    rules:
      - apiGroups: [cpet.belastingdienst.nl]
        apiVersions: [v1alpha1, v1alpha2]
        resources: [paas, paasns]
        operations: [DELETE]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    matchConditions:
      - name: not-being-deleted
        expression: '!has(oldObject.metadata.deletionTimestamp)'
  # A Pod's warnings go to its controller. This gives them to whoever applies the workload. It never denies.
  - name: workloads.paasgate.io
    namespaceSelector:
      matchExpressions:
        - { key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, {{ .Release.Namespace | quote }}] }
        - { key: paasgate.io/inject, operator: NotIn, values: [never] }
    clientConfig:
      service: { namespace: {{ .Release.Namespace | quote }}, name: paasgate, path: {{ include "paasgate.path" (list . "mutate") }} }
      {{- include "paasgate.caBundle" . | nindent 6 }}
    admissionReviewVersions: [v1]
    rules:
      - apiGroups: [apps, batch]
        apiVersions: [v1]
        resources: [deployments, statefulsets, daemonsets, jobs, cronjobs]
        operations: [CREATE, UPDATE]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
    matchConditions:
      - name: not-openshifts-own
        expression: "request.namespace != 'openshift' && !request.namespace.startsWith('openshift-')"
      - name: not-made-by-a-controller
        expression: '!object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false))'
      - name: changes-the-pods
        expression: >-
          request.operation == 'CREATE' ||
          object.spec.?template != oldObject.spec.?template || object.spec.?jobTemplate != oldObject.spec.?jobTemplate
      - name: has-a-volume-with-data
        expression: >-
          has(object.spec.volumeClaimTemplates) ||
          object.spec.?jobTemplate.spec.orValue(object.spec).template.spec.?volumes.orValue([]).exists(v,
          has(v.persistentVolumeClaim) || has(v.ephemeral) || has(v.csi) ||
          has(v.iscsi) || has(v.fc) || has(v.rbd) || has(v.flexVolume) ||
          has(v.awsElasticBlockStore) || has(v.azureDisk) || has(v.azureFile) || has(v.cinder) ||
          has(v.gcePersistentDisk) || has(v.portworxVolume) || has(v.vsphereVolume))
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: paasgate
  labels: { app.kubernetes.io/name: paasgate }
  {{- include "paasgate.injectCA" (list . "paasgate") | nindent 2 }}
webhooks:
  - name: fs-group.paasgate.io
    namespaceSelector:
      matchExpressions:
        - { key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, {{ .Release.Namespace | quote }}] }
        - { key: paasgate.io/inject, operator: NotIn, values: [never] }
    objectSelector:
      matchExpressions:
        - { key: paasgate.io/inject, operator: NotIn, values: [never] }
    clientConfig:
      service: { namespace: {{ .Release.Namespace | quote }}, name: paasgate, path: {{ include "paasgate.path" (list . "mutate") }} }
      {{- include "paasgate.caBundle" . | nindent 6 }}
    admissionReviewVersions: [v1]
    rules:
      - { apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE] }
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    matchConditions:
      - name: not-openshifts-own
        expression: "request.namespace != 'openshift' && !request.namespace.startsWith('openshift-')"
      - name: has-a-volume-with-data
        expression: >-
          has(object.spec.volumes) && object.spec.volumes.exists(v,
          has(v.persistentVolumeClaim) || has(v.ephemeral) || has(v.csi) ||
          has(v.iscsi) || has(v.fc) || has(v.rbd) || has(v.flexVolume) ||
          has(v.awsElasticBlockStore) || has(v.azureDisk) || has(v.azureFile) || has(v.cinder) ||
          has(v.gcePersistentDisk) || has(v.portworxVolume) || has(v.vsphereVolume))
  # A Pod's label overrides its namespace's, which one pair of selectors cannot say.
  - name: fs-group-opt-in.paasgate.io
    namespaceSelector:
      matchExpressions:
        - { key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, {{ .Release.Namespace | quote }}] }
        - { key: paasgate.io/inject, operator: In, values: [never] }
    objectSelector:
      matchExpressions:
        - { key: paasgate.io/inject, operator: In, values: [always, new] }
    clientConfig:
      service: { namespace: {{ .Release.Namespace | quote }}, name: paasgate, path: {{ include "paasgate.path" (list . "mutate") }} }
      {{- include "paasgate.caBundle" . | nindent 6 }}
    admissionReviewVersions: [v1]
    rules:
      - { apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE] }
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    matchConditions:
      - name: not-openshifts-own
        expression: "request.namespace != 'openshift' && !request.namespace.startsWith('openshift-')"
      - name: has-a-volume-with-data
        expression: >-
          has(object.spec.volumes) && object.spec.volumes.exists(v,
          has(v.persistentVolumeClaim) || has(v.ephemeral) || has(v.csi) ||
          has(v.iscsi) || has(v.fc) || has(v.rbd) || has(v.flexVolume) ||
          has(v.awsElasticBlockStore) || has(v.azureDisk) || has(v.azureFile) || has(v.cinder) ||
          has(v.gcePersistentDisk) || has(v.portworxVolume) || has(v.vsphereVolume))

{{- if and .Values.monitoring.enabled .Values.controller.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: paasgate-controller
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "paasgate.monitoringLabels" . | nindent 4 }}
spec:
  groups:
    # docs/controller.md says what to do about each.
    - name: paasgate-controller
      rules:
        - alert: PaasgateControllerHasNoLeader
          expr: absent(paasgate_controller_leader{job="paasgate-controller"} == 1)
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No replica of paasgate controller leads. No namespace is made, and no access is revoked.
        - alert: PaasgateControllerStandsBy
          expr: |
            max by (reason) (paasgate_controller_standby{job="paasgate-controller"} == 1
              and on (instance) paasgate_controller_leader{job="paasgate-controller"} == 1)
          for: 10m
          labels: { severity: critical }
          annotations:
            summary: {{`paasgate controller changes nothing, because of {{ $labels.reason }}.`}}
        - alert: PaasgatePaasNotReady
          expr: sum(max by (ready) (paasgate_controller_paas{job="paasgate-controller", ready!="True"})) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: {{`Paas that are not ready: {{ $value }}.` | quote}}
        - alert: PaasgateControllerFailing
          expr: sum(rate(paasgate_controller_reconciles_total{job="paasgate-controller", result="failed"}[5m])) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: paasgate controller keeps failing to bring a Paas about.
        - alert: PaasgateNamespacesOrphaned
          expr: max(paasgate_controller_namespaces{job="paasgate-controller", state="orphaned"}) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Namespaces have lost their Paas or PaasNS, and wait for an admin.
    # docs/quota.md says what to do about each.
    - name: paasgate-quota
      rules:
        # Every replica reports every quota. A total of 0 forbids a resource, which is not news.
        - alert: PaasgateQuotaNearlyFull
          expr: |
            max by (paas, capability, resource) (
              paasgate_quota_used{job="paasgate-controller"} / (paasgate_quota_hard{job="paasgate-controller"} > 0)
            ) > 0.9
          for: 15m
          labels: { severity: info }
          annotations:
            summary: {{`Paas {{ $labels.paas }} uses {{ $value | humanizePercentage }} of its {{ with $labels.capability }}{{ . }} {{ end }}quota of {{ $labels.resource }}.`}}
        # The first is the API server's own count, which also covers calls that never arrive.
        - alert: PaasgateCannotLend
          expr: |
            sum(rate(apiserver_admission_webhook_fail_open_count{name="quota.paasgate.io"}[5m])) > 0
              or sum(rate(paasgate_review_failures_total{job="paasgate-controller"}[5m])) > 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: Namespaces keep being held to their slice of a quota, though their Paas may have room.
{{- end }}

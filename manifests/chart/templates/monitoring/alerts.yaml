{{- if .Values.monitoring.enabled }}
# docs/operations.md says what to do about each. Without the Prometheus Operator, `spec` is a rule file as it stands.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: paasgate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "paasgate.monitoringLabels" . | nindent 4 }}
spec:
  groups:
    - name: paasgate
      rules:
        - alert: PaasgateDown
          expr: absent(up{job="paasgate"} == 1)
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: >-
              No paasgate replica answers. Paas and PaasNS changes fail, Pods whose claim has a group are held, and other
              new Pods get no fsGroup.
        - alert: PaasgateCannotDecide
          expr: |
            sum by (resource) (rate(paasgate_review_failures_total{job="paasgate", cause="unavailable"}[5m]))
              / sum by (resource) (rate(paasgate_reviews_total{job="paasgate"}[5m])) > 0.05
          for: 10m
          labels: { severity: critical }
          annotations:
            summary: Over 5% of the reviews of {{`{{ $labels.resource }}`}} get no verdict, for lack of facts.
        - alert: PaasgateCertificateExpiring
          expr: paasgate_certificate_expiry_timestamp_seconds{job="paasgate"} - time() < 14 * 86400
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: The certificate that {{`{{ $labels.instance }}`}} serves has less than 14 days left.
        - alert: PaasgateCacheStale
          expr: paasgate_cache_current{job="paasgate"} == 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: '{{`{{ $labels.instance }}`}} cannot follow {{`{{ $labels.resource }}`}}, and reads live for each review.'
        - alert: PaasgateSlow
          expr: |
            histogram_quantile(0.99,
              sum by (resource, le) (rate(paasgate_review_duration_seconds_bucket{job="paasgate"}[5m]))) > 2.5
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Over 1% of the reviews of {{`{{ $labels.resource }}`}} take longer than 2.5 s.
        - alert: PaasgateInternalError
          expr: sum by (resource) (increase(paasgate_review_failures_total{job="paasgate", cause="bug"}[15m])) > 0
          labels: { severity: warning }
          annotations:
            summary: paasgate met a bug in a review of {{`{{ $labels.resource }}`}}.
        - alert: PaasgateRecordFailed
          expr: sum(increase(paasgate_records_total{job="paasgate", result="failed"}[15m])) > 0
          labels: { severity: warning }
          annotations:
            summary: A Pod got an fsGroup that could not be recorded on its claim.
        - alert: PaasgateCallsRefused
          expr: |
            sum(rate(paasgate_handshake_failures_total{job="paasgate"}[5m])) > 0
              or sum(rate(paasgate_refused_requests_total{job="paasgate"}[5m])) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Calls to paasgate keep failing at the TLS handshake, or are refused unread.
        # The API server's own count, which also covers calls that never arrive.
        - alert: PaasgatePodsUnchecked
          expr: sum(rate(apiserver_admission_webhook_fail_open_count{name=~"fs-group.*[.]paasgate[.]io"}[5m])) > 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: The API server keeps admitting Pods without an answer from paasgate.
{{- end }}

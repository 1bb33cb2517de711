{{- if .Values.nodeAge.enabled }}
# Whoever can start a Pod here can read etcd, and so holds the cluster. Give nobody rights in it.
apiVersion: v1
kind: Namespace
metadata:
  name: paasgate-node-age
  annotations:
    helm.sh/resource-policy: keep # it holds the saved ages
  labels:
    app.kubernetes.io/name: paasgate-node-age
    pod-security.kubernetes.io/enforce: privileged # for the host's network and files
{{- end }}

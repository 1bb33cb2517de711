{{/*
The secret of each route, as JSON: from the seed, else as stored in the cluster, else new. With none of those and
secretPath.required off, there are none. The result is kept, since new secrets must be the same in every template.
*/}}
{{- define "paasgate.pathSecrets" -}}
{{- $options := .Values.secretPath }}
{{- if not $options.result }}
{{- $stored := include "paasgate.storedPathSecrets" . | fromJson }}
{{- $secrets := dict }}
{{- range $route := list "validate" "mutate" }}
{{- if $options.seed }}
{{- $_ := set $secrets $route (printf "%s/%s" $route $options.seed | sha256sum | trunc 32) }}
{{- else if $stored }}
{{- $_ := set $secrets $route (get $stored $route) }}
{{- else if $options.required }}
{{- if not (lookup "v1" "Namespace" "" "kube-system") }}
{{- fail "Without a cluster to read, as under `helm template` or Argo CD, secret paths would change at each run. Set secretPath.seed to the output of `openssl rand -hex 16`." }}
{{- end }}
{{- $_ := set $secrets $route (randAlphaNum 32 | lower) }}
{{- end }}
{{- end }}
{{- $_ := set $options "result" (toJson $secrets) }}
{{- end }}
{{- $options.result }}
{{- end }}

{{- define "paasgate.storedPathSecrets" -}}
{{- $secrets := dict }}
{{- range $route, $secret := (lookup "v1" "Secret" .Release.Namespace "paasgate-paths").data }}
{{- $_ := set $secrets $route (b64dec $secret | trim) }}
{{- end }}
{{- toJson $secrets }}
{{- end }}

{{/* Takes the root and a route. */}}
{{- define "paasgate.path" -}}
/{{ last . }}{{ with get (include "paasgate.pathSecrets" (first .) | fromJson) (last .) }}/{{ . }}{{ end }}
{{- end }}

{{/* Names the secrets, and does not give them away. */}}
{{- define "paasgate.pathsDigest" -}}
{{- include "paasgate.pathSecrets" . | sha256sum | trunc 10 }}
{{- end }}

{{/* The API server turns to new paths at once, while the old Pods still serve. Fails if one would refuse it. */}}
{{- define "paasgate.checkRunningPods" -}}
{{- if ne (include "paasgate.pathSecrets" .) (include "paasgate.storedPathSecrets" .) }}
{{- range (lookup "v1" "Pod" .Release.Namespace "").items }}
{{- $serves := has (dig "metadata" "labels" "app.kubernetes.io/name" "" .) (list "paasgate" "paasgate-controller") }}
{{- $answers := has (dig "metadata" "annotations" "paasgate.io/paths" "" .) (list "any" (include "paasgate.pathsDigest" $)) }}
{{- if and $serves (not $answers) (eq .status.phase "Running") }}
{{- fail (printf "Pod %s would refuse calls at the new secret paths. First upgrade with secretPath.required=false and the seed as it was. Run this again once the old Pods are gone." .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

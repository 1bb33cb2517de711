{{/*
The secret of each route, as JSON: from the seed, else as stored in the cluster, else new. With none of those and
secretPath.required off, there are none. The result is kept, since new secrets must be the same in every template.
*/}}
{{- define "paasgate.pathSecrets" -}}
{{- $options := .Values.secretPath }}
{{- if not $options.result }}
{{- $stored := (lookup "v1" "Secret" .Release.Namespace "paasgate-paths").data }}
{{- $secrets := dict }}
{{- range $route := list "validate" "mutate" }}
{{- if $options.seed }}
{{- $_ := set $secrets $route (printf "%s/%s" $route $options.seed | sha256sum | trunc 32) }}
{{- else if $stored }}
{{- $_ := set $secrets $route (index $stored $route | b64dec) }}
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

{{/* Takes the root and a route. */}}
{{- define "paasgate.path" -}}
/{{ last . }}{{ with get (include "paasgate.pathSecrets" (first .) | fromJson) (last .) }}/{{ . }}{{ end }}
{{- end }}

{{/* Names the secrets, and does not give them away. */}}
{{- define "paasgate.pathsDigest" -}}
{{- include "paasgate.pathSecrets" . | sha256sum | trunc 10 }}
{{- end }}

{{/* The API server turns to new paths at once, while the old Pods still serve. Fails if those would refuse it. */}}
{{- define "paasgate.checkRunningPods" -}}
{{- with lookup "apps/v1" "Deployment" .Release.Namespace "paasgate" }}
{{- /* The Pods of 0.1.0 have no annotation, and answer only where there is no secret. */}}
{{- $accepted := dig "spec" "template" "metadata" "annotations" "paasgate.io/paths" (sha256sum "{}" | trunc 10) . }}
{{- if not (has $accepted (list "any" (include "paasgate.pathsDigest" $))) }}
{{- fail "The running Pods would refuse calls at the new secret paths. First upgrade with secretPath.required=false and the seed as it was, and wait for the rollout. Then run this again." }}
{{- end }}
{{- end }}
{{- end }}

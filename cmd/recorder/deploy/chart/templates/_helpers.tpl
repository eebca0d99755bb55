{{- define "recorder.name" -}}
{{ contains "recorder" .Release.Name | ternary .Release.Name (printf "%s-recorder" .Release.Name) }}
{{- end }}

{{- define "recorder.selector" -}}
app.kubernetes.io/name: recorder
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "recorder.labels" -}}
{{ include "recorder.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The labels come last, so that a template can add to them. */}}
{{- define "recorder.metadata" -}}
name: {{ include "recorder.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "recorder.labels" . | nindent 2 }}
{{- end }}

{{/* Every setting is in the file, so that `kubectl exec ... recorder report` has them too. */}}
{{- define "recorder.config" -}}
{{- $config := deepCopy (.Values.config | default dict) }}
{{- range $key, $_ := $config }}
  {{- if has (lower $key) (list "history-token" "notify-url" "prometheus-token") }}
    {{- fail (printf "config.%s is a secret, and config is a ConfigMap; name a Secret in historyToken, notifyURL or prometheusToken" $key) }}
  {{- else if regexMatch "^(db|listen|audit-webhook-.*)$" (lower $key) }}
    {{- fail (printf "config.%s is set by the chart; see persistence, service and auditWebhook" $key) }}
  {{- end }}
{{- end }}
{{- $_ := merge $config (dict "db" "/data/history.db" "listen" ":9780") }}
{{- if not .Values.readSecrets }}
  {{- $_ := set $config "skip" (append ($config.skip | default list) "helm" | uniq) }}
{{- end }}
{{- with .Values.auditWebhook }}
  {{- if .enabled }}
    {{- if not (and .tlsSecret (or .token.name .clientCA.name)) }}
      {{- fail "auditWebhook needs tlsSecret, and token.name or clientCA.name" }}
    {{- end }}
    {{- $_ := set $config "audit-webhook-listen" ":9781" }}
    {{- $_ := set $config "audit-webhook-cert-file" "/etc/audit-webhook/tls.crt" }}
    {{- $_ := set $config "audit-webhook-key-file" "/etc/audit-webhook/tls.key" }}
    {{- if .token.name }}
      {{- $_ := set $config "audit-webhook-token-file" "/etc/audit-webhook/token" }}
    {{- end }}
    {{- if .clientCA.name }}
      {{- $_ := set $config "audit-webhook-client-ca-file" "/etc/audit-webhook/client-ca.crt" }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toYaml $config }}
{{- end }}

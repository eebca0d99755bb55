apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "recorder.metadata" . | nindent 2 }}
{{- if .Values.rbac.create }}

{{- /*
RBAC cannot say "all but Secrets". Secrets are in the core group, so that group's resources
are named one by one, and every other group is named and granted whole. The built-in groups
are here whether they are served or not, since an upgrade of the cluster may bring them.
*/}}
{{- $groups := list
  "admissionregistration.k8s.io" "apps" "autoscaling" "batch" "certificates.k8s.io" "coordination.k8s.io"
  "discovery.k8s.io" "extensions" "flowcontrol.apiserver.k8s.io" "internal.apiserver.k8s.io" "lifecycle.k8s.io"
  "networking.k8s.io" "node.k8s.io" "policy" "rbac.authorization.k8s.io" "resource.k8s.io" "scheduling.k8s.io"
  "storage.k8s.io" "storagemigration.k8s.io"
}}
{{- range .Values.rbac.groups }}
  {{- if and (has . (list "" "*")) (not $.Values.readSecrets) }}
    {{- fail (printf "rbac.groups: %q includes Secrets; name the groups, or set readSecrets" .) }}
  {{- end }}
  {{- $groups = append $groups . }}
{{- end }}
{{- if .Values.rbac.servedGroups }}
  {{- /* These are GROUP/VERSION and GROUP/VERSION/KIND; or v1 and v1/KIND, which do not match. */}}
  {{- range .Capabilities.APIVersions }}
    {{- if regexMatch "^[a-z0-9][a-z0-9.-]*/[a-z][a-z0-9-]*$" . }}
      {{- $groups = append $groups (dir .) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $name := printf "%s:%s" .Release.Namespace (include "recorder.name" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name | quote }}
  labels:
    {{- include "recorder.labels" . | nindent 4 }}
rules:
  - nonResourceURLs: [/api, /api/*, /apis, /apis/*, /metrics, /readyz, /version]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  - apiGroups: [""]
    resources:
      - configmaps
      - endpoints
      - limitranges
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - podtemplates
      - replicationcontrollers
      - resourcequotas
      - serviceaccounts
      - services
      {{- if .Values.readSecrets }}
      - secrets
      {{- end }}
    verbs: [list]
  - apiGroups:
      {{- $groups | uniq | sortAlpha | toYaml | nindent 6 }}
    resources: ["*"]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name | quote }}
  labels:
    {{- include "recorder.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "recorder.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}

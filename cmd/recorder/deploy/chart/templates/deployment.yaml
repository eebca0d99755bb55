{{- $repository := required "image.repository is required: no image is published, so build and push one (see docs/chart.md)" .Values.image.repository -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "recorder.metadata" . | nindent 2 }}
spec:
  # A history has one daemon, and refuses a second.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "recorder.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "recorder.labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ include "recorder.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "recorder.name" . }}
      enableServiceLinks: false
      securityContext: {{ toJson .Values.podSecurityContext }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- range $key, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: recorder
          image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [run]
          env:
            - {name: RECORDER_CONFIG, value: /etc/recorder/config.yaml}
            {{- range $variable, $secret := dict
              "RECORDER_HISTORY_TOKEN" .Values.historyToken
              "RECORDER_NOTIFY_URL" .Values.notifyURL
              "RECORDER_PROMETHEUS_TOKEN" .Values.prometheusToken
            }}
            {{- if $secret.name }}
            - name: {{ $variable }}
              valueFrom:
                secretKeyRef: {{ toJson $secret }}
            {{- end }}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 9780}
            {{- if .Values.auditWebhook.enabled }}
            - {name: https-audit, containerPort: 9781}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/recorder, readOnly: true}
            {{- if .Values.auditWebhook.enabled }}
            - {name: audit-webhook, mountPath: /etc/audit-webhook, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "recorder.name" .) | quote }}
        - name: tmp
          emptyDir: {}
        - name: config
          configMap:
            name: {{ include "recorder.name" . }}
        {{- with .Values.auditWebhook }}
        {{- if .enabled }}
        - name: audit-webhook
          projected:
            sources:
              - secret:
                  name: {{ quote .tlsSecret }}
                  items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
              {{- range $path, $secret := dict "token" .token "client-ca.crt" .clientCA }}
              {{- if $secret.name }}
              - secret:
                  name: {{ quote $secret.name }}
                  items: [{key: {{ quote $secret.key }}, path: {{ $path }}}]
              {{- end }}
              {{- end }}
        {{- end }}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}

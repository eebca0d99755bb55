apiVersion: v1
kind: Service
metadata:
  {{- include "recorder.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- with .Values.service.clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  # There is no other replica to turn to, and the metrics matter most when it is not ready.
  publishNotReadyAddresses: true
  selector:
    {{- include "recorder.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 9780, targetPort: http}
    {{- if .Values.auditWebhook.enabled }}
    - {name: https-audit, port: 9781, targetPort: https-audit}
    {{- end }}

apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "recorder.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "recorder.config" . | nindent 4 }}

image:
  # Required. No image is published: build ../Dockerfile, and push it where your nodes can pull.
  repository: ""
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Such as [{name: pull-secret}].
  pullSecrets: []

# Settings, with the keys of config.yaml. The chart sets db, listen and audit-webhook-* itself.
config:
  log-format: json
  # cluster-name: prod-eu
  # prometheus: http://prometheus-operated.monitoring:9090
  # skip: [audit]

# Helm keeps its releases in Secrets, and RBAC cannot open only those. With true, recorder may
# list every Secret in the cluster. With false it may list none, and Helm shows as skipped.
readSecrets: false

rbac:
  # With false, bind a role of your own, such as that of `recorder rbac`, to the service account.
  create: true
  # Besides the built-in API groups, allow listing those that are served at each install and upgrade.
  servedGroups: true
  # Further groups, such as those of an operator that comes later. "*" needs readSecrets.
  groups: []

# Existing Secrets, each as {name, key}. An empty name leaves the feature off.
# Opens the timeline and the history to other machines.
historyToken: {name: "", key: token}
# Where confirmed changes and new blockers are posted.
notifyURL: {name: "", key: url}
# The bearer token for config.prometheus.
prometheusToken: {name: "", key: token}

# Lets API servers post audit events. It needs tlsSecret, and token, clientCA or both.
auditWebhook:
  enabled: false
  # The name of a Secret of type kubernetes.io/tls.
  tlsSecret: ""
  token: {name: "", key: token}
  clientCA: {name: "", key: ca.crt}

# Use block storage: the history is locked and mapped into memory, which is untested on NFS.
persistence:
  size: 2Gi
  # Empty means the cluster's default class.
  storageClass: ""
  existingClaim: ""

service:
  type: ClusterIP
  # A fixed address, for API servers that cannot resolve the Service's name.
  clusterIP: ""
  annotations: {}

# These two need the Prometheus Operator. The labels are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

resources:
  requests: {cpu: 20m, memory: 128Mi}
  limits: {memory: 1Gi}

# On OpenShift, set the three IDs to null, so that it assigns them.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# Further variables, such as HTTPS_PROXY; and volumes, such as one with audit logs to follow.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Settings for recorder. Every value here is the default, so keep only what you change.
#
# A flag comes first, then a variable (owner-label is RECORDER_OWNER_LABEL), then this file.
# recorder reads the file named by --config or RECORDER_CONFIG, or else recorder/config.yaml in
# the user's config folder. It does not look in the current folder. An unknown key is an error.

# The history: a file, or for reading also the URL of a daemon.
# Empty means one file for each cluster, under ~/.local/state/recorder.
db: ""

# Opens a daemon's history and page to other machines, and is sent when db is a URL. It has no flag;
# prefer RECORDER_HISTORY_TOKEN to writing it here.
history-token: ""

# What the output calls the cluster. Empty means the name of the context.
cluster-name: ""

# table, json or yaml. Some commands add markdown, junit, sarif, html or script.
output: table

# The log goes to standard error: debug, info, warn or error; as console or json.
log-level: info
log-format: console

# How long a call counts as evidence. --since overrides it for one command.
window: 30d

# Mid-upgrade, old and new API servers answer in turn. So a return to the earlier release shows
# as unconfirmed until it has lasted this long, and is hidden if it ends sooner.
settling-time: 6h

# Sources whose gaps are accepted, and which a scan leaves unread: discovery, audit, counters,
# objects, helm, metrics, manifests or contents. What is already known from them still blocks.
skip: []

# Scan and report only these namespaces. Empty means the whole cluster.
namespace: []

# Globs of files, and of the subjects, names or namespaces of findings, to leave out.
exclude: []

# The label, on an object or its namespace, that names its owner; and the owners to report on.
owner-label: team
owner: []

# The severity at which report, plan, check and fleet exit 1: blocker, warning or none.
fail-on: blocker

# Findings that are accepted for a time. Each needs an id or a subject (a glob), a reason and
# a last day; rule narrows it. One that has expired, or matches nothing, is reported.
#
#   waivers:
#     - subject: "Helm release shop/*"
#       rule: helm-release
#       reason: the chart is replaced in the same maintenance window
#       until: 2030-01-31
waivers: []

# A Prometheus that scrapes the API servers, for report, plan, ingest and run: a URL, or
# NAMESPACE/SERVICE:PORT. See docs/seeing-callers.md.
prometheus: ""

# Label matchers that pick this cluster in a store of many, such as 'cluster="prod"'.
prometheus-selector: ""

# A bearer token for it, in a file or as RECORDER_PROMETHEUS_TOKEN (which has no flag); and the CA to trust.
prometheus-token-file: ""
prometheus-token: ""
prometheus-ca-file: ""

# The rest is for `recorder run`; see docs/daemon.md.

# The address of the timeline, the history, /metrics, /healthz and /readyz.
listen: 127.0.0.1:9780

# The longest time between two looks at what the cluster serves. Watches bring most changes at once.
poll-interval: 30s

# The time between two scans of objects, Helm and metrics. 0 means none, and no samples
# of the request counters either.
scan-interval: 1h

# How long logged and counted calls are kept: no less than window, or 0 for ever. The last
# 30 days are always kept, and so is the history of what the cluster served.
retention: 400d

# Audit logs to follow: files, folders, or - for standard input.
audit-log: []

# The cluster to take from audit exports that hold several. Without it, a second cluster is refused.
# ingest, report and plan use it too.
from-cluster: ""

# The address at which API servers may post audit events. Empty means off.
# It needs a certificate with its key, and a bearer token, a client CA or both.
audit-webhook-listen: ""
audit-webhook-cert-file: ""
audit-webhook-key-file: ""
audit-webhook-token-file: ""
audit-webhook-client-ca-file: ""

# Where confirmed changes and new blockers are posted, as json or slack. The URL is a secret
# and has no flag; prefer RECORDER_NOTIFY_URL to writing it here.
notify-url: ""
notify-format: json

apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    users: ["system:apiserver", admin]
  - level: None
    nonResourceURLs: ["*"]
  - level: Metadata

apiVersion: v2
name: recorder
description: Records what a Kubernetes cluster serves, and finds who breaks when an API version goes
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.20.0-0"

apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: catalog}
spec:
  minAvailable: 2
  selector: {matchLabels: {app: catalog}}

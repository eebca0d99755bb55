apiVersion: autoscaling/v2beta2
kind: HorizontalPodAutoscaler
metadata: {name: search}
spec:
  maxReplicas: 6
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: search}

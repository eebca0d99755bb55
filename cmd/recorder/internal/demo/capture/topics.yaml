apiVersion: queues.example.com/v1
kind: Topic
metadata: {name: clicks, namespace: etl}
spec: {partitions: 12}
---
apiVersion: queues.example.com/v1
kind: Topic
metadata: {name: orders, namespace: mall}
spec: {partitions: 3, retention: 90d}

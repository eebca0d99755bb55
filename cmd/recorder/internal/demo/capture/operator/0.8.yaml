apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: topics.queues.example.com}
spec:
  group: queues.example.com
  names: {plural: topics, kind: Topic}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                partitions: {type: integer}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: subscriptions.queues.example.com}
spec:
  group: queues.example.com
  names: {plural: subscriptions, kind: Subscription}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                topic: {type: string}

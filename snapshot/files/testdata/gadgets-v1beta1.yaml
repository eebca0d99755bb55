apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: gadgets.example.com
spec:
  group: example.com
  names: {plural: gadgets, kind: Gadget}
  versions:
    - {name: v1alpha1, served: true, storage: true}
    - {name: v1, served: true, storage: false}
  subresources:
    status: {}
    scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}
  additionalPrinterColumns:
    - {name: Size, type: integer, JSONPath: .spec.size}
  validation:
    openAPIV3Schema:
      properties:
        spec:
          properties:
            size: {type: integer}

# Values that YAML 1.1, YAML 1.2 and JSON read differently.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget, shortNames: [wd]}
  versions:
    - &beta
      name: v1beta1
      served: yes
      storage: no
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Size, type: integer, jsonPath: .spec.size}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: []
              properties:
                size: {type: integer, default: 0x10, maximum: 1e3}
                mode: {type: integer, default: 0644}
                big: {type: integer, default: 9007199254740993}
                ratio: {type: number, default: 1.0, enum: [1.0, 2.50]}
                since: {type: string, default: 2024-01-02}
                enabled: {type: boolean, default: on}
                power: {type: string, enum: ["on", 'off', null], nullable: true}
                note: {type: string, default: "<größe> & 😀", example: null}
                y: {type: string}
                404: {type: string}
                limits:
                  type: object
                  default: {z: 1, a: 2}
                  additionalProperties: {type: integer}
    - <<: *beta
      name: v1
      storage: true

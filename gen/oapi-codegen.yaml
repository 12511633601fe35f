# Paths are relative to internal/tools, where the generator runs.
package: gen
output: ../../gen/types.gen.go
generate:
  models: true
compatibility:
  always-prefix-enum-values: true
output-options:
  skip-prune: true
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [HVAC, MIME, OK]
  prefer-skip-optional-pointer: true
  prefer-skip-optional-pointer-with-omitzero: true
  overlay:
    path: ../../gen/overlay.yaml
  exclude-schemas: [CallOptions, When]
  type-mapping:
    string:
      formats:
        date: {type: Date}

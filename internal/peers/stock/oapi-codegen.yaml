# oapi-codegen's own client, as a peer. Paths are relative to internal/tools.
package: stock
output: ../peers/stock/client.gen.go
generate:
  client: true
additional-imports:
  - package: github.com/casa-sdk/casa-go/gen
    alias: .
output-options:
  include-operation-ids: [callTool]

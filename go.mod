module github.com/casa-sdk/casa-go

go 1.26.0

require github.com/oapi-codegen/runtime v1.10.1

require github.com/google/uuid v1.6.0 // indirect

// Package casago holds no code: it rebuilds what derives from openapi.json.
// The client is [github.com/casa-sdk/casa-go/casa].
package casago

//go:generate go -C internal/tools tool oapi-codegen -config ../../gen/oapi-codegen.yaml ../../openapi.json
//go:generate go -C internal/tools run ./specgen ../..
//go:generate go -C internal/tools tool oapi-codegen -config ../peers/stock/oapi-codegen.yaml ../../openapi.json

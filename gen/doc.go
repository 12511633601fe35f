// Package gen holds the types that oapi-codegen makes from openapi.json, with
// [Date] and [When]. Package casa re-exports those that a program needs.
package gen

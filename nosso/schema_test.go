package nosso_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

func TestNoReferencePointsAtARemovedArgument(t *testing.T) {
	for name, test := range map[string]struct{ properties, wantContext string }{
		// zod-to-json-schema 3.25 writes this when one z.string().uuid() is used three times.
		"as Zod writes it": {
			properties: `"clientMessageId":{"type":"string","format":"uuid"},"context":{"anyOf":[
				{"type":"object","properties":{"occurrenceId":{"$ref":"#/properties/clientMessageId"}}},
				{"type":"object","properties":{
					"personId":{"$ref":"#/properties/clientMessageId","description":"A person"}}}]}`,
			wantContext: `{"anyOf":[
				{"type":"object","properties":{"occurrenceId":{"type":"string","format":"uuid"}}},
				{"type":"object","properties":{
					"personId":{"type":"string","format":"uuid","description":"A person"}}}]}`,
		},
		"the removed argument's description is left out": {
			properties: `"clientMessageId":{"type":"string","title":"Message","description":"A new UUID"},
				"context":{"$ref":"#/properties/clientMessageId"}`,
			wantContext: `{"type":"string"}`,
		},
		"into an argument, and on to another": {
			properties: `"at":{"type":"string"},"a/b c":{"anyOf":[{"type":"null"},{"$ref":"#/properties/at"}]},
				"context":{"$ref":"#/properties/a~1b%20c/anyOf/1"}`,
			wantContext: `{"type":"string"}`,
		},
		"a reference that still has its target stays": {
			properties:  `"context":{"$ref":"#/properties/text"}`,
			wantContext: `{"$ref":"#/properties/text"}`,
		},
		"a cycle ends": {
			properties:  `"at":{"$ref":"#/properties/at"},"context":{"$ref":"#/properties/at"}`,
			wantContext: `{}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
				client := listing(t, srv, func(int) string {
					return `{"tools":[{"name":"tell","inputSchema":
						{"type":"object","properties":{"text":{},` + test.properties + `}}}]}`
				})
				schema := toolset(t, client, nosso.WithoutApproval()).Tools()[0].InputSchema
				want := `{"type":"object","required":["text"],"properties":{"text":{},"context":` + test.wantContext + `}}`
				assert.JSONEq(t, want, string(schema))
			})
		})
	}
}

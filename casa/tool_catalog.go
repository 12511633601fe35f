package casa

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
)

var catalogTool = &spec.Tool{Name: "catalog"}

// Catalog is the list of tools that Casa serves.
type Catalog struct {
	Tools []CatalogTool
	Raw   json.RawMessage // the whole body
}

// Catalog lists every tool, and whether the key holds its scope. Any key may call it.
//
// Casa's guide does not name the catalog's fields, so this package assumes them. If the
// response has another shape, Catalog returns an error with the response in [CallError].Body.
func (c *Client) Catalog(ctx context.Context) (*Catalog, error) {
	cl := c.newCall(ctx, catalogTool, http.MethodGet, c.toolsURL, nil)
	return observe(ctx, cl, nil, func(ctx context.Context) (*Catalog, error) {
		if err := cl.sendUnlessRefused(ctx); err != nil {
			return nil, err
		}
		var catalog gen.Catalog
		if err := json.Unmarshal(cl.reply.Body, &catalog); err != nil {
			return nil, fmt.Errorf("%w: %w", cl.reply.Lacks("a list of tools in the assumed shape"), err)
		}
		lacksName := func(tool CatalogTool) bool { return tool.Name == "" }
		if catalog.Tools == nil || slices.ContainsFunc(catalog.Tools, lacksName) {
			return nil, cl.reply.Lacks("a list of named tools")
		}
		return &Catalog{Tools: catalog.Tools, Raw: cl.reply.Body}, nil
	})
}

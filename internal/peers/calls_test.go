package peers

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

// tool is one of Casa's tools with fixed arguments, in the forms that the peers and the SDK need.
type tool struct {
	name  string
	args  any
	typed func(*casa.Client, context.Context, ...casa.CallOption) (*casa.Result, error)
}

type toolMethod[A any] = func(*casa.Client, context.Context, A, ...casa.CallOption) (*casa.Result, error)

func newTool[A any](name string, args A, method toolMethod[A]) tool {
	return tool{name, args, func(c *casa.Client, ctx context.Context, opts ...casa.CallOption) (*casa.Result, error) {
		return method(c, ctx, args, opts...)
	}}
}

var (
	expense = casa.CreateExpenseArgs{
		Amount: 240.5, Category: casa.ExpenseCategoryRepairs, Description: "Boiler service", Payee: "Harbor Heating",
	}

	createExpense = newTool("create_expense", expense, (*casa.Client).CreateExpense)
	listZones     = newTool("list_irrigation_zones", casa.ListIrrigationZonesArgs{}, (*casa.Client).ListIrrigationZones)
	stopZone      = newTool("stop_irrigation_zone", casa.StopIrrigationZoneArgs{ZoneID: "lawn"},
		(*casa.Client).StopIrrigationZone)
)

// call is what a client is asked to send. Its files are read from disk every time.
type call struct {
	tool  tool
	id    string // the correlation ID
	paths []string
}

// pdfs writes count files of random bytes that look like PDFs, and returns their paths.
func pdfs(tb testing.TB, count, size int) (paths []string) {
	noise := rand.NewChaCha8([32]byte{})
	for i := range count {
		data := make([]byte, size)
		_, _ = noise.Read(data)
		copy(data, "%PDF-1.7\n")
		paths = append(paths, filepath.Join(tb.TempDir(), fmt.Sprintf("scan-%d.pdf", i)))
		require.NoError(tb, os.WriteFile(paths[i], data, 0o600))
	}
	return paths
}

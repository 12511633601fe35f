package pgtest_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casastore/storetest"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestPostgresConforms(t *testing.T) {
	for name, setting := range map[string][2]string{
		"by default":   {"application_name", "casa"},
		"serializable": {"default_transaction_isolation", "serializable"},
	} {
		t.Run(name, func(t *testing.T) {
			store := pgtest.Postgres(t).With(t, setting[0], setting[1]).Store(t)
			require.NoError(t, storetest.TestStore(t.Context(), store))
		})
	}
}

func TestPostgresTablesAreCreatedByManyAtOnce(t *testing.T) {
	for _, isolation := range []string{"serializable", "read committed"} {
		for range 3 {
			database := pgtest.Postgres(t).With(t, "default_transaction_isolation", isolation)
			var wg sync.WaitGroup
			start := make(chan struct{})
			for range 6 {
				db := database.Open(t)
				require.NoError(t, db.Ping())
				wg.Go(func() {
					<-start
					_, err := casasql.New(t.Context(), db)
					assert.NoError(t, err)
				})
			}
			close(start)
			wg.Wait()
		}
	}
}

func TestPostgresNeedsNoRightToCreateOnceTheTablesExist(t *testing.T) {
	database, role := pgtest.Postgres(t), "test_"+strings.ToLower(rand.Text())
	database.Store(t)
	admin, schema := database.Open(t), schemaOf(t, database)
	_, err := admin.Exec(fmt.Sprintf(`CREATE ROLE %[1]s; GRANT USAGE ON SCHEMA %[2]s TO %[1]s;
		GRANT SELECT ON casa_schema TO %[1]s; GRANT SELECT, INSERT, UPDATE, DELETE ON casa_entries TO %[1]s`, role, schema))
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := admin.Exec(fmt.Sprintf(`DROP OWNED BY %[1]s; DROP ROLE %[1]s`, role))
		assert.NoError(t, err)
	})

	ok, err := database.With(t, "role", role).Store(t).Put(t.Context(), "a", casastore.Entry{Key: "k", Version: "1"}, "")
	require.NoError(t, err)
	assert.True(t, ok)
}

const goroutines, increments = 3, 15

// counter adds to a stored number from several goroutines.
var counter = pgtest.NewProgram("counter", func(ctx context.Context, database pgtest.Database, _ io.Writer) error {
	store, err := database.ChildStore(ctx)
	if err != nil {
		return err
	}
	return inParallel(goroutines, func(int) error {
		for done := 0; done < increments; {
			e, err := store.Get(ctx, "a", "count")
			if err != nil {
				return err
			}
			n, _ := strconv.Atoi(string(e.Value))
			next := casastore.Entry{Key: "count", Version: rand.Text(), Value: []byte(strconv.Itoa(n + 1))}
			stored, err := store.Put(ctx, "a", next, e.Version)
			if err != nil {
				return err
			}
			if stored {
				done++
			}
		}
		return nil
	})
})

// inParallel returns the first error, without waiting for the other goroutines.
func inParallel(n int, work func(i int) error) error {
	errs := make(chan error, n)
	for i := range n {
		go func() { errs <- work(i) }()
	}
	for range n {
		if err := <-errs; err != nil {
			return err
		}
	}
	return nil
}

func TestProcessesThatStartAtOnceLoseNoChange(t *testing.T) { pgtest.OnEachEngine(t, countInProcesses) }

func countInProcesses(t *testing.T, database pgtest.Database) {
	var children []*pgtest.Child
	for range 4 {
		children = append(children, counter.Start(t, database))
	}
	for _, child := range children {
		child.Output(t)
	}
	e, err := database.Store(t).Get(t.Context(), "a", "count")
	require.NoError(t, err)
	assert.Equal(t, strconv.Itoa(len(children)*goroutines*increments), string(e.Value))
}

package pgtest_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// The groups and prefixes are of many sizes, so that a database uses each of its indexes.
func TestListPrefixFollowsRandomChanges(t *testing.T) {
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
			store, _ := openStore(t, engine)
			model := map[string]casastore.Entry{}
			compare := func() {
				for _, group := range []string{"large", "small", "absent"} {
					for _, prefix := range []string{"", "é", "\xc3", "é1", "é12", "é123", "é9", "f"} {
						var want, got []string
						for key, e := range model {
							if e.Group == group && strings.HasPrefix(key, prefix) {
								want = append(want, key)
							}
						}
						entries, err := store.(casastore.PrefixLister).ListPrefix(ctx, account, group, prefix)
						require.NoError(t, err)
						for _, e := range entries {
							got = append(got, e.Key)
						}
						assert.ElementsMatch(t, want, got, "%s %q", group, prefix)
					}
				}
			}

			for i := range 1500 {
				e := casastore.Entry{Key: fmt.Sprint("é", random.IntN(2000)), Version: fmt.Sprint(i), Group: "large"}
				if n := random.IntN(20); n < 2 {
					e.Group = []string{"small", ""}[n]
				}
				_, err := store.Put(ctx, account, e, model[e.Key].Version)
				require.NoError(t, err)
				model[e.Key] = e
			}
			compare()
			for key, e := range model {
				if strings.HasPrefix(key, "é1") {
					_, err := store.Delete(ctx, account, key, e.Version)
					require.NoError(t, err)
					delete(model, key)
				}
			}
			compare()
		})
	}
}

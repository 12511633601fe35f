package casatest_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func Example() {
	srv := casatest.NewServer()
	defer srv.Close()
	srv.Deny("", "tools.mortgage", "view")

	res, err := srv.Client().GetMortgage(context.Background(), casa.GetMortgageArgs{})
	fmt.Println(res.OK, err, len(srv.Calls()))
	// Output: false <nil> 1
}

func TestWatering(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := casatest.NewServer(casatest.WithInMemory())
		defer srv.Close()
		srv.AddZone("", "Roses")
		srv.Inject(casatest.Fault{Tool: "run_irrigation_zone", LoseReply: true})

		_, err := srv.Client().RunIrrigationZone(t.Context(), casa.RunIrrigationZoneArgs{Zone: "roses", Minutes: 20})
		require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
		assert.Equal(t, []string{"Roses"}, srv.Watering())

		time.Sleep(20 * time.Minute) // virtual time
		assert.Empty(t, srv.Watering())
	})
}

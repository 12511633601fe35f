package peers

import (
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/stretchr/testify/assert"

	"github.com/casa-sdk/casa-go/internal/quotasim"
)

func viaRetryableHTTP(tb testing.TB, url string, hc *http.Client) sender {
	retrier := retryablehttp.NewClient()
	retrier.HTTPClient, retrier.Logger = hc, nil
	return viaNetHTTP(tb, url, retrier.StandardClient())
}

// The figures are counts and virtual time, so they do not depend on the machine. See them with -v.
func TestQuota(t *testing.T) {
	for _, clients := range []int{1, 3} {
		for _, window := range quotasim.Windows {
			for _, p := range append([]peer{sdkWith(), {"retryablehttp", viaRetryableHTTP}}, allPeers...) {
				synctest.Test(t, func(t *testing.T) {
					report := quotasim.Run(window, 1, clients, func(hc *http.Client) func() error {
						return job{url: "http://127.0.0.1:0", http: hc}.by(t, p)
					})
					t.Logf("%d clients, %-10s %-13s %3d failed, %4d 429s, %5.2f minutes",
						clients, window, p.name, report.Failed, report.Rejected, report.Took.Minutes())
					assert.Equal(t, quotasim.Calls, report.Stored+report.Failed)
					assert.Equal(t, p.name == sdkName, report.Failed == 0, p.name)
				})
			}
		}
	}
}

package nosso

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// The public API cannot reach this case, because go-sdk waits for its request to end. It does not promise to.
func TestRequestThatIsStillOpenMayHaveArrived(t *testing.T) {
	c, err := NewClient("http://127.0.0.1:0", "a-token")
	require.NoError(t, err)
	defer c.Close()
	for _, open := range []bool{false, true} {
		tracker := c.newCall("tell").newTracker(t.Context(), transport.Writes)
		r, err := http.NewRequestWithContext(tracker.ctx, http.MethodPost, c.endpoint, nil)
		require.NoError(t, err)
		_, err = beginRequest(r)
		require.NoError(t, err)
		if !open {
			tracker.endRequest()
		}
		require.ErrorIs(t, tracker.finish(context.Canceled), context.Canceled)
		assert.Equal(t, open, tracker.maybeDelivered)
	}
}

package casa_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

// keyStart is enough of testKey to find it in a text that was cut short.
var keyStart = testKey[:12]

func TestAnErrorHidesAKeyThatTheCallerPutInTheWrongPlace(t *testing.T) {
	ctx, client := t.Context(), answering(t, http.StatusBadGateway, "bad gateway")
	for place, err := range map[string]error{
		"correlation ID": write(ctx, client, casa.WithCorrelationID(testKey)),
		"tool name":      errOf(client.Call(ctx, testKey, nil)),
		"file name":      write(ctx, client, casa.WithAttachments(casa.Attachment{Filename: testKey})),
	} {
		callErr := as[*casa.CallError](t, err)
		assert.Contains(t, callErr.Error(), "[redacted]", place)
		assert.NotContains(t, callErr.Error(), keyStart, place)
		if apiErr, ok := errors.AsType[*casa.APIError](err); ok {
			assert.NotContains(t, fmt.Sprintf("%#v", *apiErr), keyStart, place)
		}
	}
}

func TestShorteningATextLeavesNoPartOfTheKey(t *testing.T) {
	var plan casa.Plan
	client, _ := recording(t, casa.WithDryRun(&plan))
	// Wherever a text is cut, one of these has the key across the cut.
	for padding := 0; padding < 400; padding += 5 {
		text := strings.Repeat("x", padding) + testKey + " and more"
		require.NoError(t, errOf(client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: text})))

		_, err := client.Call(t.Context(), "create_task", map[string]string{"title": text + "\xff"})
		require.ErrorIs(t, err, casa.ErrInvalid)
		require.NotContains(t, err.Error(), keyStart)
	}
	assert.NotContains(t, plan.String(), keyStart)
}

func TestAKeyInAHomeOrAToolsNameIsNotStored(t *testing.T) {
	store := &storeLink{Store: casa.NewMemoryStore()}
	client, _ := recording(t, casa.WithStore(store, storeAccount))
	inHome := casa.CreateTaskArgs{Title: "Reseal the deck", Home: testKey}
	require.NoError(t, errOf(client.CreateTask(t.Context(), inHome, casa.WithIdempotencyKey("a"))))
	require.NoError(t, errOf(client.Call(t.Context(), testKey, nil, casa.WithIdempotencyKey("b"))))

	stored := strings.Join(store.seen.all(), "\n")
	assert.Contains(t, stored, "[redacted]")
	assert.NotContains(t, stored, keyStart)
}

func TestTheMindsContentTypeHidesTheKey(t *testing.T) {
	index, err := answering(t, http.StatusOK, "index", "Content-Type", "text/plain; echo="+testKey).Mind(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "text/plain; echo=[redacted]", index.ContentType)
}

func TestAKeyThatIsEchoedInJSONEscapesIsHidden(t *testing.T) {
	var escaped strings.Builder
	for _, char := range testKey {
		fmt.Fprintf(&escaped, `\u%04x`, char)
	}
	res, err := answering(t, http.StatusOK, `{"ok":true,"result":"`+escaped.String()+`"}`).Call(t.Context(), "a", nil)
	require.NoError(t, err)
	assert.Equal(t, "[redacted]", res.Text)

	err = read(t.Context(), answering(t, http.StatusForbidden, `{"requiredScope":"`+escaped.String()+`"}`))
	assert.Equal(t, "[redacted]", as[*casa.APIError](t, err).RequiredScope)
}

func TestAKeyAtTheEndOfALongErrorBodyIsRedacted(t *testing.T) {
	const kept = 64 << 10
	for _, echoes := range []int{0, 100} {
		for offset := -30; offset < 200; offset += 7 {
			start := strings.Repeat(testKey, echoes)
			body := start + strings.Repeat(" ", kept+offset-len(start)) + testKey + strings.Repeat(" ", 1000)
			err := read(t.Context(), answering(t, 400, body))
			assert.NotContains(t, string(as[*casa.APIError](t, err).Body), testKey[:6])
		}
	}
}

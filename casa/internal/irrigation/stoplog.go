package irrigation

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/transport"
)

const (
	stopLogKey     = "water/last-stop"
	stopLogVersion = 2

	// maxStops is how many of the latest stops are remembered, in the store and in memory.
	maxStops = 50

	// pendingFor is how long a start waits for the outcome of another replica's stop.
	// After that it assumes that Casa carried the stop out, since that replica may have died.
	pendingFor  = 10 * time.Second
	pendingPoll = 100 * time.Millisecond
)

// stop is a call of the stop tool that Casa has not refused. It is stored as JSON, which later releases must be able
// to read.
type stop struct {
	ID            string          `json:"id"`
	CalledAt      pipeline.Moment `json:"calledAt"`
	Home          home            `json:"home,omitzero"`
	Args          json.RawMessage `json:"args,omitzero"`
	CorrelationID string          `json:"correlationId,omitzero"`
	Pending       bool            `json:"pending,omitzero"` // Casa has yet to answer, and may still refuse it
}

// supersedes reports whether the stop does all that other does, so that other need not be remembered.
// Without this, a stop that is retried many times could push a different one out of the log.
func (s stop) supersedes(other stop) bool {
	bothEnded := !s.Pending && !other.Pending
	// Two replicas' clocks differ, so a stop of the one may only seem to be earlier than a stop of the other.
	orderIsCertain := s.clientID() == other.clientID() || s.CalledAt.Time.Sub(other.CalledAt.Time) >= maxClockSkew
	return bothEnded && orderIsCertain && other.CalledAt.Before(s.CalledAt) && bytes.Equal(other.Args, s.Args)
}

// clientID returns the first half of the stop's ID, which all stops of one client share.
func (s stop) clientID() string { return s.ID[:len(s.ID)/2] }

func withoutSuperseded(stops []stop) []stop {
	return slices.DeleteFunc(slices.Clone(stops), func(candidate stop) bool {
		return slices.ContainsFunc(stops, func(other stop) bool { return other.supersedes(candidate) })
	})
}

// stopLog is the store's entry with an account's latest stops, oldest first. Later releases must be able to read its
// JSON too.
type stopLog struct {
	Version int    `json:"version"`
	Stops   []stop `json:"stops"`
}

// decodeStops returns no stops for an entry that is missing or damaged, and the next stop then replaces it.
func decodeStops(entry casastore.Entry) []stop {
	var stored struct {
		stopLog
		// Version 1 was only the moment of the latest stop, with no home and no arguments.
		pipeline.Moment
	}
	_ = json.Unmarshal(entry.Value, &stored)
	if !stored.Time.IsZero() {
		return []stop{{ID: "version 1", CalledAt: stored.Moment}}
	}
	return stored.Stops
}

// saveStop puts the stop in the log, in place of any earlier state of it. If Casa has rejected it, it removes it.
func (s *Step) saveStop(ctx context.Context, saved stop, rejected bool) error {
	ctx, cancel := ledger.Detached(ctx)
	defer cancel()
	return background.Retry(background.Brief, func() error {
		return s.Store.Update(ctx, stopLogKey, func(entry *casastore.Entry) (bool, error) {
			stops := slices.DeleteFunc(decodeStops(*entry), func(other stop) bool { return other.ID == saved.ID })
			if !rejected {
				stops = append(stops, saved)
			}
			stops = latest(withoutSuperseded(stops))
			value, err := json.Marshal(stopLog{Version: stopLogVersion, Stops: stops})
			entry.Value = value
			return true, err
		})
	})
}

func latest[T any](stops []T) []T { return stops[max(len(stops)-maxStops, 0):] }

// readRemoteStops returns the stops that other clients have made and that may be for that home.
func (s *Step) readRemoteStops(ctx context.Context, h home) ([]stop, error) {
	entry, err := s.Store.Get(ctx, stopLogKey)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(decodeStops(entry), func(stored stop) bool {
		isLocal := strings.HasPrefix(stored.ID, s.clientID)
		return isLocal || !stored.Home.mayBe(h)
	}), nil
}

// awaitRemoteStops calls [Step.readRemoteStops] for the start's home. While any of those stops is pending, it polls
// the store for their outcome, for at most pendingFor.
func (s *Step) awaitRemoteStops(ctx context.Context, st *start) ([]stop, error) {
	giveUpAt := time.Now().Add(pendingFor)
	for {
		stops, err := s.readRemoteStops(ctx, st.home)
		if err != nil {
			return nil, err
		}
		s.noteFirstRead(st, stops)
		anyPending := slices.ContainsFunc(stops, func(remote stop) bool {
			return remote.Pending && time.Since(remote.CalledAt.Time).Abs() < pendingFor
		})
		if !anyPending || !time.Now().Before(giveUpAt) {
			return stops, nil
		}
		select {
		case <-time.After(pendingPoll):
		case <-ctx.Done():
			return nil, transport.ContextError(ctx)
		}
	}
}

func (s *Step) noteFirstRead(st *start, stops []stop) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if st.firstRead != nil {
		return
	}
	st.firstRead = map[string]bool{}
	for _, remote := range stops {
		st.firstRead[remote.ID] = true
	}
}

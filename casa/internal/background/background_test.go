package background_test

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/internal/background"
)

var errFailed = errors.New("a household's data")

func TestATaskGoesOnAfterItsWaiterGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		task := background.Start(func() { time.Sleep(time.Minute) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.False(t, task.Wait(ctx))
		assert.Equal(t, time.Second, time.Since(began))

		<-task.Done()
		assert.Equal(t, time.Minute, time.Since(began))
		for range 50 {
			require.True(t, task.Wait(ctx), "a task that has ended wins over a context that has ended")
		}
	})
}

func TestWaitPanicsIfTheTaskDidNotReturn(t *testing.T) {
	panicked := background.Start(func() { panic("a bug") })
	assert.PanicsWithValue(t, "a bug", func() { panicked.Wait(t.Context()) })

	exited := background.Start(runtime.Goexit)
	assert.PanicsWithValue(t, "casa: a transport or store called runtime.Goexit", func() { exited.Wait(t.Context()) })
}

func TestAGroupWaitsForTheTasksThatItsTasksStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var group background.Group
		require.NoError(t, group.Wait(t.Context()))
		for range 2 { // A group can be used again after it has been idle.
			began := time.Now()
			group.Start(func() {
				time.Sleep(time.Minute)
				group.Start(func() { time.Sleep(time.Minute) })
			})
			require.NoError(t, group.Wait(t.Context()))
			assert.Equal(t, 2*time.Minute, time.Since(began))
		}
	})
}

func TestAGroupReturnsEachFailureOnceAndLogsOnlyItsMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		group := background.Group{Logger: slog.New(slog.NewTextHandler(&log, nil))}
		group.Report("it failed", errFailed)
		group.Start(func() { time.Sleep(time.Minute) })

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := group.Wait(ctx)
		require.ErrorIs(t, err, errFailed)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NoError(t, group.Wait(t.Context()))
		assert.Contains(t, log.String(), "it failed")
		assert.NotContains(t, log.String(), errFailed.Error())
	})
}

func TestAGroupKeepsAHundredFailures(t *testing.T) {
	var group background.Group
	for range 103 {
		group.Report("it failed", errFailed)
	}
	err := group.Wait(t.Context())
	require.ErrorContains(t, err, "and 3 more failures")
	assert.Equal(t, 100, strings.Count(err.Error(), errFailed.Error()))
	require.NoError(t, group.Wait(t.Context()))
}

func buggyWork() { panic("a bug") }

func TestAGroupLogsTheStackOfAPanic(t *testing.T) {
	var log strings.Builder
	group := background.Group{Logger: slog.New(slog.NewTextHandler(&log, nil))}
	group.Start(buggyWork)
	require.ErrorContains(t, group.Wait(t.Context()), "a bug")
	assert.Contains(t, log.String(), "background_test.buggyWork")
}

func TestRetryDoublesItsPausesUntilItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var triedAt []int64
		err := background.Retry(30*time.Second, func() error {
			triedAt = append(triedAt, time.Since(began).Milliseconds())
			return errFailed
		})
		require.ErrorIs(t, err, errFailed)
		assert.Equal(t, []int64{0, 100, 300, 700, 1500, 3100, 6300, 12700, 22700, 32700}, triedAt)
	})
}

func TestRetryStopsAtTheFirstSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		err := background.Retry(time.Hour, func() error {
			tries++
			if tries < 3 {
				return errFailed
			}
			return nil
		})
		require.NoError(t, err)
		assert.Equal(t, 3, tries)
	})
}

package pipeline_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

// signing adds its name to the advice of each reply.
type signing string

func (s signing) Handle(ctx context.Context, req *pipeline.Request, next pipeline.Handler) pipeline.Reply {
	reply := next(ctx, req)
	reply.Advice = string(s) + " " + reply.Advice
	return reply
}

func TestTheFirstStepIsOutermost(t *testing.T) {
	last := func(context.Context, *pipeline.Request) pipeline.Reply { return pipeline.Reply{Advice: "last"} }
	handler := pipeline.Chain([]pipeline.Step{signing("first"), signing("second")}, last)
	assert.Equal(t, "first second last", handler(t.Context(), &pipeline.Request{}).Advice)
}

func TestAHookThatFailsStopsTheNext(t *testing.T) {
	failure, runs := errors.New("failure"), 0
	count := func() error {
		runs++
		return nil
	}
	require.ErrorIs(t, pipeline.JoinHooks(func() error { return failure }, count)(), failure)
	assert.Zero(t, runs)
	require.NoError(t, pipeline.JoinHooks(pipeline.JoinHooks(nil, count), pipeline.JoinHooks(count, nil))())
	assert.Equal(t, 2, runs)
}

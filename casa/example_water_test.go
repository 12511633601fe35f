package casa_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// waterTheLawn waters for 20 minutes, and turns the water off early if ctx ends.
func waterTheLawn(ctx context.Context, client *casa.Client) error {
	_, err := casa.Check(client.RunIrrigationZone(ctx, casa.RunIrrigationZoneArgs{Zone: "Lawn", Minutes: 20}))
	if err != nil && !errors.Is(err, casa.ErrOutcomeUnknown) {
		// The water was not started. A stop could only end somebody else's watering.
		return err
	}
	if err == nil {
		select {
		case <-time.After(20 * time.Minute):
			return nil
		case <-ctx.Done():
		}
	}

	// The job was interrupted, or the start got no answer, so the water may be on.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer cancel()
	return errors.Join(err, stopTheLawn(ctx, client), client.Wait(ctx))
}

// stopTheLawn keeps trying until ctx ends, because a stop is always safe to repeat.
func stopTheLawn(ctx context.Context, client *casa.Client) error {
	for {
		_, err := casa.Check(client.StopIrrigationZone(ctx, casa.StopIrrigationZoneArgs{Zone: "Lawn"}))
		_, refused := errors.AsType[*casa.Refusal](err)
		rejected := errors.Is(err, casa.ErrUnauthorized) || errors.Is(err, casa.ErrForbidden)
		if err == nil || refused || rejected {
			return err
		}
		select {
		case <-time.After(5 * time.Second):
		case <-ctx.Done():
			return err
		}
	}
}

// A job that is told to end turns its water off first.
func ExampleClient_StopIrrigationZone() {
	srv := casatest.NewServer()
	defer srv.Close()
	srv.AddZone("", "Lawn")
	ctx, terminate := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	client := srv.Client(casa.WithObserver(casa.Observer{End: func(_ context.Context, e casa.CallEvent) {
		fmt.Println(e.Tool, srv.Watering())
		terminate()
	}}))

	fmt.Println(waterTheLawn(ctx, client))
	// Output:
	// run_irrigation_zone [Lawn]
	// stop_irrigation_zone []
	// <nil>
}

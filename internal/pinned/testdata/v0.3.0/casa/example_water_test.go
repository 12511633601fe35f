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

func waterTheLawn(ctx context.Context, client *casa.Client) error {
	ctx, cancel := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer cancel()
	res, startErr := client.RunIrrigationZone(ctx, casa.RunIrrigationZoneArgs{Zone: "Lawn", Minutes: 20})
	if startErr == nil {
		startErr = res.Err()
	}
	if startErr == nil {
		select {
		case <-time.After(20 * time.Minute):
			return nil
		case <-ctx.Done():
		}
	}
	// The start was interrupted or failed, so the water may be on.
	res, err := client.StopIrrigationZone(casa.ContextWithGracefulCancel(ctx), casa.StopIrrigationZoneArgs{Zone: "Lawn"})
	if err == nil {
		err = res.Err()
	}
	return errors.Join(startErr, err)
}

// A job that is told to end turns its water off first.
func ExampleClient_StopIrrigationZone() {
	srv := casatest.NewServer()
	defer srv.Close()
	srv.AddZone("", "Lawn")
	ctx, terminate := context.WithCancel(context.Background())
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

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/bench/measure"
)

// rateFlags say how many clients send requests as fast as they are answered, and for how long.
type rateFlags struct {
	clients  []int
	duration time.Duration
}

func (f *rateFlags) addFlags(cmd *cobra.Command, duration time.Duration, clients ...int) {
	cmd.Flags().IntSliceVar(&f.clients, "clients", clients, "the numbers of concurrent clients to try")
	cmd.Flags().DurationVar(&f.duration, "duration", duration, "of each measurement")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if slices.Min(f.clients) < 1 || f.duration <= 0 {
			return errors.New("--clients and --duration must be positive")
		}
		return nil
	}
}

// print puts each endpoint under a load from each number of clients, once to warm up and once to measure.
func (f *rateFlags) print(cmd *cobra.Command, endpoints []measure.Endpoint, warmUp time.Duration,
	load func(context.Context, measure.Endpoint, int, time.Duration) (measure.Throughput, error),
) error {
	for _, n := range f.clients {
		for _, e := range endpoints {
			if _, err := load(cmd.Context(), e, n, warmUp); err != nil {
				return err
			}
			t, err := load(cmd.Context(), e, n, f.duration)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s, clients %d: %v\n", e.Name, n, t)
		}
	}
	return nil
}

package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/bench/traffic"
)

// lookupFlags say which lookups to draw.
type lookupFlags struct{ count, universities int }

func (f *lookupFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.count, "lookups", 30_000, "queries to draw, each with its own constants")
	cmd.Flags().IntVar(&f.universities, "universities", 70, "how many the constants come from; 10M triples hold about 75")
}

// draw parses the endpoints, and learns the answers from the first.
func (f *lookupFlags) draw(cmd *cobra.Command, addresses []string) ([]measure.Endpoint, *traffic.Lookups, error) {
	if f.count < 1 || f.universities < 1 {
		return nil, nil, errors.New("--lookups and --universities must be at least 1")
	}
	endpoints, err := measure.ParseEndpoints(addresses)
	if err != nil {
		return nil, nil, err
	}
	lookups, err := traffic.NewLookups(cmd.Context(), endpoints[0], f.count, f.universities)
	return endpoints, lookups, err
}

// So many answers are compared row by row. Of the others the size is checked.
const comparedLookups, comparedExplores = 1000, 250

// saturate compares some answers of each endpoint with the first one's, and then sends lookups as fast as they are answered.
func (f *rateFlags) saturate(cmd *cobra.Command, endpoints []measure.Endpoint, lookups *traffic.Lookups, compared int) error {
	for _, e := range endpoints[1:] {
		if err := lookups.Compare(cmd.Context(), endpoints[0], e, compared); err != nil {
			return err
		}
	}
	return f.print(cmd, endpoints, f.duration/2, lookups.Saturate)
}

func smallCommand() *cobra.Command {
	var f lookupFlags
	var rates rateFlags
	cmd := &cobra.Command{
		Use:   "small NAME=URL...",
		Short: "Count the small queries that endpoints with the university data answer in a second",
		Long: "Send the university workload's lookups, with varying constants, from concurrent clients, after a warm-up of half\n" +
			"the duration. Each answer must have the size that the first endpoint's had, and a thousand are compared in full.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			endpoints, lookups, err := f.draw(cmd, args)
			if err != nil {
				return err
			}
			return rates.saturate(cmd, endpoints, lookups, comparedLookups)
		},
	}
	f.addFlags(cmd)
	rates.addFlags(cmd, 4*time.Second, 8, 64)
	return cmd
}

func exploreCommand() *cobra.Command {
	var rates rateFlags
	var mixes, products uint
	cmd := &cobra.Command{
		Use:   "explore NAME=URL...",
		Short: "Count the queries of a shopper's mix that endpoints with the shop data answer in a second",
		Long: "Send mixes of 25 queries, in the shape of the Berlin SPARQL Benchmark's explore use case, from concurrent clients.\n" +
			"Each answer must have the size that the first endpoint's had, and those of ten mixes are compared in full.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if mixes == 0 || products == 0 {
				return errors.New("--mixes and --products must be at least 1")
			}
			endpoints, err := measure.ParseEndpoints(args)
			if err != nil {
				return err
			}
			lookups, err := traffic.NewExplore(cmd.Context(), endpoints[0], int(mixes), int(products))
			if err != nil {
				return err
			}
			return rates.saturate(cmd, endpoints, lookups, comparedExplores)
		},
	}
	cmd.Flags().UintVar(&mixes, "mixes", 200, "mixes to draw, each query with its own constants")
	cmd.Flags().UintVar(&products, "products", 28_000, "how many the constants come from; 10M triples hold about 29,000")
	rates.addFlags(cmd, 4*time.Second, 1, 8)
	return cmd
}

func pressureCommand() *cobra.Command {
	var f lookupFlags
	var p traffic.Pressure
	cmd := &cobra.Command{
		Use:   "pressure NAME=URL",
		Short: "Time lookups on the university data beside heavy queries and clients that have stopped reading",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if p.Rate < 1 || p.Duration <= 0 {
				return errors.New("--rate and --duration must be positive")
			}
			endpoints, lookups, err := f.draw(cmd, args)
			if err != nil {
				return err
			}
			t, finished, err := lookups.Under(cmd.Context(), endpoints[0], p)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%v; %d heavy queries finished\n", t, finished)
			}
			return err
		},
	}
	f.addFlags(cmd)
	cmd.Flags().IntVar(&p.Heavy, "heavy", 8, "clients that send heavy queries without a pause")
	cmd.Flags().IntVar(&p.Stalled, "stalled", 8, "clients that ask for all triples and stop reading")
	cmd.Flags().IntVar(&p.Rate, "rate", 200, "lookups in a second")
	cmd.Flags().DurationVar(&p.Duration, "duration", 15*time.Second, "of the measurement")
	return cmd
}

func soakCommand() *cobra.Command {
	var soak traffic.Soak
	cmd := &cobra.Command{
		Use:   "soak NAME=URL",
		Short: "Mix reads, writes, slow clients and dropped connections on a weft server, and watch its memory",
		Long: "Mix reads, writes, slow clients and dropped connections on a weft server, in graphs of their own.\n" +
			"The exit status is 1 if a request fails, an answer is wrong, or memory grows by a quarter after the first half.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if soak.Pace <= 0 || soak.Duration <= 0 {
				return errors.New("--pace and --duration must be positive")
			}
			if soak.Endpoint, err = measure.ParseEndpoint(args[0]); err != nil {
				return err
			}
			var samples []traffic.Memory
			acts, err := soak.Run(cmd.Context(), func(m traffic.Memory) {
				samples = append(samples, m)
				fmt.Fprintln(cmd.OutOrStdout(), m)
			})
			for _, name := range slices.Sorted(maps.Keys(acts)) {
				fmt.Fprintln(cmd.OutOrStdout(), acts[name], name)
			}
			if err != nil {
				return err
			}
			return traffic.CheckFlat(samples)
		},
	}
	cmd.Flags().DurationVar(&soak.Duration, "duration", 10*time.Minute, "of the whole mix")
	cmd.Flags().Float64Var(&soak.Pace, "pace", 1, "scales the rate of requests, which at 1 is about 600 a second")
	return cmd
}

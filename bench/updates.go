package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/bench/dataset"
	"github.com/weft/weft/bench/measure"
)

func commitsCommand() *cobra.Command {
	var rates rateFlags
	cmd := &cobra.Command{
		Use:   "commits NAME=URL...",
		Short: "Time updates that insert one triple each",
		Long: "Time updates that insert one triple each, after a warm-up of a fifth of the duration, and count the triples\n" +
			"afterwards. They are left in graphs of their own, so use a copy of the database.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			endpoints, err := measure.ParseEndpoints(args)
			if err != nil {
				return err
			}
			return rates.print(cmd, endpoints, rates.duration/5, measure.Commits)
		},
	}
	rates.addFlags(cmd, 5*time.Second, 1, 16)
	return cmd
}

type churnFlags struct {
	dataset.Options
	changes, batch, clients int
	fill                    bool
}

func churnCommand() *cobra.Command {
	var f churnFlags
	cmd := &cobra.Command{
		Use:   "churn DATASET NAME=URL",
		Short: "Send small seeded inserts and deletes to an endpoint that holds a data set, or fill it by updates",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := f.run(cmd, args[0], args[1])
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), t)
			}
			return err
		},
	}
	addDatasetFlags(cmd, &f.Options)
	cmd.Flags().IntVar(&f.changes, "changes", 1_000_000, "triples to change: half are inserted and half deleted")
	cmd.Flags().IntVar(&f.batch, "batch", 1, "triples in one request")
	cmd.Flags().IntVar(&f.clients, "clients", 16, "concurrent clients")
	cmd.Flags().BoolVar(&f.fill, "fill", false, "insert the whole data set instead")
	return cmd
}

func (f *churnFlags) run(cmd *cobra.Command, name, address string) (t measure.Throughput, err error) {
	if f.Triples < 1 || f.changes < 1 || f.batch < 1 || f.clients < 1 {
		return t, errors.New("--triples, --changes, --batch and --clients must be at least 1")
	}
	data, err := dataset.ByName(name)
	if err != nil {
		return t, err
	}
	endpoint, err := measure.ParseEndpoint(address)
	if err != nil {
		return t, err
	}
	if f.fill {
		updates, failure := data.Fill(f.Options, f.batch)
		t, err = measure.Send(cmd.Context(), endpoint, f.clients, updates)
		return t, cmp.Or(err, failure())
	}
	updates, err := data.Churn(f.Options, f.changes, f.batch)
	if err != nil {
		return t, err
	}
	return measure.Send(cmd.Context(), endpoint, f.clients, slices.Values(updates))
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/bench/report"
	"github.com/weft/weft/bench/workload"
	"github.com/weft/weft/internal/results"
)

type runFlags struct {
	selection
	measure.Options
	out    string
	resume bool
	slice  time.Duration
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run WORKLOAD NAME=URL...",
		Short: "Time a workload on SPARQL endpoints and compare their answers",
		Long: "Time a workload (" + strings.Join(workload.Names(), ", ") + ") on SPARQL endpoints.\n" +
			"A ratio is an endpoint's time over the first one's. The exit status is 1 if a query fails or answers differ.\n" +
			"A URL that ends in #reconnect gets a new connection for each request.",
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1:]) },
	}
	f.addFlags(cmd)
	cmd.Flags().IntVar(&f.Repetitions, "repetitions", 50, "timed runs of a query, at most")
	cmd.Flags().DurationVar(&f.Budget, "budget", 500*time.Millisecond, "time after which a query is not repeated, once it has one timed run")
	cmd.Flags().DurationVar(&f.Long, "long", 5*time.Second, "a warm-up that takes longer counts as the only timed run; 0 for never")
	cmd.Flags().DurationVar(&f.Timeout, "timeout", defaultTimeout, "time limit of one request")
	cmd.Flags().DurationVar(&f.Rest, "rest", 6*time.Second, "pause after a request that ran out of time, which Virtuoso goes on with for seconds")
	cmd.Flags().StringVar((*string)(&f.Format), "format", "json", "json, xml, csv or tsv, for the queries that name no format")
	cmd.Flags().StringVar(&f.out, "out", "", "a folder that collects measurements and answers, and compares them across runs")
	cmd.Flags().UintVar(&f.Buffer, "buffer-mib", 320, "memory to make ready for responses; a larger one slows its first run")
	cmd.Flags().BoolVar(&f.resume, "resume", false, "leave out what --out has already")
	cmd.Flags().DurationVar(&f.slice, "slice", 0, "start no query after this much time, and fail if some are left; 0 for never")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, name string, addresses []string) error {
	if !slices.Contains([]results.Format{results.JSON, results.XML, results.CSV, results.TSV}, f.Format) {
		return fmt.Errorf("no format %q: choose from json, xml, csv, tsv", f.Format)
	}
	queries, err := f.queries(name)
	if err != nil {
		return err
	}
	endpoints, err := measure.ParseEndpoints(addresses)
	if err != nil {
		return err
	}
	runner := measure.NewRunner(endpoints, f.Options)
	defer runner.Close()
	measured, err := f.measure(cmd, runner, name, queries)
	fmt.Fprint(cmd.OutOrStdout(), report.Markdown(measured))
	if n := len(report.Problems(measured)); n > 0 {
		err = errors.Join(err, fmt.Errorf("failures and disagreements: %d", n))
	}
	return err
}

func (f *runFlags) measure(cmd *cobra.Command, runner *measure.Runner, name string, queries []workload.Query) (measured []measure.Result, err error) {
	start := time.Now()
	for i, q := range queries {
		if f.slice > 0 && time.Since(start) > f.slice {
			return measured, fmt.Errorf("the slice is over, with %d queries left: run again with --resume", len(queries)-i)
		}
		cmd.PrintErrf("%d/%d %s\n", i+1, len(queries), q.Name)
		r := measure.Result{Workload: name, Query: q.Name, Family: q.Family, Text: q.Text}
		if f.out == "" {
			r.Outcomes = runner.Run(cmd.Context(), q)
		} else {
			r, err = measure.Journal(f.out).Run(cmd.Context(), runner, name, q, f.resume)
		}
		if err = cmp.Or(cmd.Context().Err(), err); err != nil {
			break
		}
		measured = append(measured, r)
	}
	return measured, err
}

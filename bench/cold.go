package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/bench/peer"
	"github.com/weft/weft/internal/results"
)

func coldCommand() *cobra.Command {
	var selected selection
	cmd := &cobra.Command{
		Use:   "cold WORKLOAD NAME=URL -- COMMAND...",
		Short: "Start a server, and time that and its first answer to each query",
		Long: "Start a server, and time that and its first answer to each query. It counts as started when it prints a URL.\n" +
			"Drop its files from the page cache first, as dd if=FILE iflag=nocache count=0 does.",
		Args: cobra.MinimumNArgs(3),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			queries, err := selected.queries(args[0])
			if err != nil {
				return err
			}
			endpoints, err := measure.ParseEndpoints(args[1:2])
			if err != nil {
				return err
			}
			start := time.Now()
			stop, err := peer.Start(cmd.Context(), args[2:])
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, stop()) }()
			fmt.Fprintf(cmd.OutOrStdout(), "%s: started in %v\n", endpoints[0].Name, time.Since(start))
			runner := measure.NewRunner(endpoints, measure.Options{Long: 1, Timeout: defaultTimeout, Format: results.JSON})
			defer runner.Close()
			for _, q := range queries {
				o := runner.Run(cmd.Context(), q)[0]
				if o.Failure != "" {
					return fmt.Errorf("%s: %s", q.Name, o.Failure)
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %d rows in %v\n", q.Name, o.Rows, o.WarmUp)
			}
			return nil
		},
	}
	selected.addFlags(cmd)
	return cmd
}

package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weft/weft/bench/measure"
	"github.com/weft/weft/bench/report"
)

func reportCommand() *cobra.Command {
	var workloads []string
	var rank int
	var smaller, chart string
	cmd := &cobra.Command{
		Use:   "report FOLDER",
		Short: "Summarize what bench run --out has collected",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			all, err := measure.Journal(args[0]).Results()
			if err != nil {
				return err
			}
			all = slices.DeleteFunc(all, func(r measure.Result) bool { return len(workloads) > 0 && !slices.Contains(workloads, r.Workload) })
			text := report.Markdown(all)
			if rank > 0 {
				text = report.Ranking(all, rank)
			} else if smaller != "" {
				before, err := measure.Journal(smaller).Results()
				if err != nil {
					return err
				}
				text = report.Growth(before, all)
			}
			if _, err := fmt.Fprint(cmd.OutOrStdout(), text); err != nil || chart == "" {
				return err
			}
			return os.WriteFile(chart, []byte(report.Chart(all)), 0o666)
		},
	}
	cmd.Flags().StringSliceVar(&workloads, "workload", nil, "only these workloads")
	cmd.Flags().IntVar(&rank, "rank", 0, "list so many queries by their ratio to the best peer, the worst first")
	cmd.Flags().StringVar(&smaller, "growth-from", "", "list the queries by how their time has grown since this `FOLDER`, of less data")
	cmd.Flags().StringVar(&chart, "chart", "", "also draw the families' times to this `FILE`, in SVG")
	cmd.MarkFlagsMutuallyExclusive("rank", "growth-from")
	return cmd
}

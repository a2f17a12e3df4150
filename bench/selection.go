package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weft/weft/bench/workload"
)

// selection is the flags that pick queries from a workload.
type selection struct{ families, names []string }

func (s *selection) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&s.families, "family", nil, "only these families; core is lookup to grouping")
	cmd.Flags().StringSliceVar(&s.names, "query", nil, "only the queries with these names")
}

func (s *selection) queries(name string) ([]workload.Query, error) {
	all, err := workload.ByName(name)
	if err != nil {
		return nil, err
	}
	queries, err := workload.Filter(all, s.families, s.names)
	if err == nil && len(queries) == 0 {
		return nil, fmt.Errorf("no query of %s is selected", name)
	}
	return queries, err
}

func showCommand() *cobra.Command {
	var selected selection
	cmd := &cobra.Command{
		Use:   "show WORKLOAD",
		Short: "Print queries as they are sent",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			queries, err := selected.queries(args[0])
			for _, q := range queries {
				fmt.Fprintf(cmd.OutOrStdout(), "# %s (%s)\n%s\n", q.Name, q.Family, q.Text)
			}
			return err
		},
	}
	selected.addFlags(cmd)
	return cmd
}

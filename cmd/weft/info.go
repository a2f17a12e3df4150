package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/results"
)

func infoCommand() *cobra.Command {
	var at location
	cmd := &cobra.Command{
		Use:   "info (--db DIR | --etcd URL --store URL)",
		Short: "Show a database's counts and sizes, and a cluster's nodes",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := at.use(cmd.Context(), &weft.Options{ReadOnly: true}, func(db *weft.DB) error {
				info, err := db.Info()
				if err != nil {
					return err
				}
				return toStdout(func(out io.Writer) error { return printInfo(out, info) })
			})
			if err != nil || at.dir != "" {
				return err
			}
			overview, err := at.services.Overview(cmd.Context())
			if err != nil {
				return err
			}
			return toStdout(func(out io.Writer) error { return printCluster(out, overview) })
		},
	}
	at.addLocationFlags(cmd)
	return cmd
}

func printInfo(out io.Writer, info weft.Info) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Default graph\t%s\n", count(info.Triples, "triple"))
	fmt.Fprintf(w, "Named graphs\t%s, %s\n", count(info.Graphs, "graph"), count(info.Quads, "quad"))
	if info.Inferred > 0 {
		fmt.Fprintf(w, "Inferred\t%s\n", count(info.Inferred, "statement"))
	}
	fmt.Fprintf(w, "Union default graph\t%t\n", info.UnionDefaultGraph)
	fmt.Fprintf(w, "Dictionary\t%s\n", count(info.Terms, "term"))
	fmt.Fprintf(w, "Not yet merged\t%s\n", count(info.Pending, "change"))
	fmt.Fprintf(w, "Format version\t%d\n", info.FormatVersion)
	fmt.Fprintf(w, "Size\t%s", units.BytesSize(float64(info.Bytes)))
	if statements := info.Triples + info.Quads + info.Inferred; statements > 0 {
		fmt.Fprintf(w, ", %.1f bytes a statement", float64(info.Bytes)/float64(statements))
	}
	fmt.Fprintln(w)
	for _, part := range info.Parts {
		fmt.Fprintf(w, "  %s\t%s\n", part.Name, units.BytesSize(float64(part.Bytes)))
	}
	return w.Flush()
}

func printCluster(out io.Writer, overview *cluster.Overview) error {
	fmt.Fprintf(out, "\nWriter: %s\n", results.Visible(cmp.Or(overview.Writer, "none")))
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Node\tURL\tPeer\tPartitions\tThreads\tCommit\tCache\tFetched\tState")
	for _, m := range overview.Members {
		state := "up"
		if m.Draining {
			state = "stopping"
		} else if len(m.Silent) > 0 {
			state = "cannot reach " + strings.Join(m.Silent, ", ")
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%.0f%%\t%d\t%s\t%s of %s\t%s\t%s\n", results.Visible(m.Name), results.Visible(m.URL), results.Visible(m.Peer), 100*m.Share,
			m.Threads, results.Visible(m.Version), units.BytesSize(float64(m.Cache.Bytes)), units.BytesSize(float64(m.Cache.LimitBytes)),
			units.BytesSize(float64(m.Cache.FetchedBytes)), results.Visible(state))
	}
	return w.Flush()
}

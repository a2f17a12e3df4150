package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/bench/dataset"
	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/termkey"
)

func generateCommand() *cobra.Command {
	var opts dataset.Options
	var formatName string
	cmd := &cobra.Command{
		Use:   "generate NAME",
		Short: "Write a data set to standard output",
		Long: "Write a data set (" + strings.Join(dataset.Names(), ", ") + ") to standard output.\n" +
			"In nq and trig, shop has a named graph for each publisher.\n" +
			"unihan converts the Unicode Character Database, © Unicode, Inc., and ends when that runs out.\n" +
			"lexicon converts WordNet (© Princeton University), GCIDE (GPL) and CLDR (© Unicode, Inc.), and ends likewise.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := dataset.ByName(args[0])
			if err != nil {
				return err
			}
			format, ok := syntax.ByName(formatName)
			if !ok {
				return fmt.Errorf("no format %q: choose from nt, nq, ttl, trig", formatName)
			}
			if opts.Triples < 1 {
				return errors.New("--triples must be at least 1")
			}
			opts.Graphs = format.HasGraphs()
			w := syntax.NewWriter(cmd.OutOrStdout(), format, data.Prefixes())
			count, err := data.Generate(untilDone(cmd.Context(), w), opts)
			if err != nil {
				return err
			}
			cmd.PrintErrln(count, "statements")
			return w.Close()
		},
	}
	addDatasetFlags(cmd, &opts)
	cmd.Flags().StringVar(&formatName, "format", "nt", "nt, nq, ttl or trig")
	return cmd
}

func addDatasetFlags(cmd *cobra.Command, opts *dataset.Options) {
	cmd.Flags().Int64Var(&opts.Triples, "triples", 10_000_000, "size to aim for")
	cmd.Flags().Uint64Var(&opts.Seed, "seed", 1, "seed of the generator")
	cmd.Flags().StringVar(&opts.ShareDir, "share-dir", dataset.DebianShareDir, "where the sources of unihan and lexicon are")
}

// untilDone returns a sink that fails once the context has ended.
func untilDone(ctx context.Context, sink termkey.QuadSink) termkey.QuadFunc {
	return func(s, p, o, g []byte) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return sink.Quad(s, p, o, g)
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/rdf"
)

type loadFlags struct {
	location
	graph, base        string
	format             format
	memory             size
	threads            int
	skipInvalid, union bool
	contexts
}

func loadCommand() *cobra.Command {
	var f loadFlags
	cmd := &cobra.Command{
		Use:   "load --db DIR [flags] FILE|FOLDER|- ...",
		Short: "Add RDF files to a database, all or nothing",
		Long: `Add RDF files to a database, all or nothing. The database is created if there is none.

A file's extension tells its syntax, and it may be compressed (gz, bz2, zst, xz). Folders are searched at
any depth. "-" is standard input, and needs --format.`,
		Example: "  weft load --db planets.db examples/solar-system.ttl",
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.run(cmd.Context(), args, cmd.Flags().Changed(unionFlag))
		},
	}
	f.addLocationFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.graph, "graph", "", "put statements that name no graph into the graph with this `IRI`")
	flags.StringVar(&f.base, "base", "", "resolve relative IRIs against this `IRI` (default: each file's own)")
	flags.Var(&f.format, "format", "the syntax, whatever the extension: nt nq ttl trig rdfxml jsonld")
	flags.Var(&f.memory, "memory", "memory to use before spilling to disk (default: half of the machine's)")
	flags.IntVar(&f.threads, "threads", 0, "use at most `N` threads (default: all cores)")
	flags.BoolVar(&f.skipInvalid, "skip-invalid", false, "report bad statements and go on without them")
	flags.BoolVar(&f.union, unionFlag, false, "make the default graph the union of all graphs from now on (=false undoes it)")
	f.addContextsFlag(cmd)
	return cmd
}

func (f *loadFlags) run(ctx context.Context, args []string, setUnion bool) error {
	if len(args) == 0 && !setUnion {
		return errors.New("give a file, a folder or - to load")
	}
	sources, err := sourcesOf(ctx, args, f.format.Format)
	if err != nil {
		return err
	}
	if f.memory != 0 {
		debug.SetMemoryLimit(int64(f.memory))
	}
	return f.use(ctx, &weft.Options{Threads: f.threads}, func(db *weft.DB) (err error) {
		if len(sources) > 0 {
			err = f.load(ctx, db, sources)
		}
		if err == nil && setUnion {
			err = db.SetUnionDefaultGraph(f.union)
		}
		return err
	})
}

func (f *loadFlags) load(ctx context.Context, db *weft.DB, sources []weft.Source) error {
	start, display := time.Now(), newProgressDisplay()
	opts := &weft.LoadOptions{Base: f.base, Memory: int64(f.memory), LoadContext: f.contextLoader(ctx), Progress: display.update}
	if f.graph != "" {
		opts.Graph = rdf.IRI(f.graph)
	}
	if f.skipInvalid {
		opts.SkipInvalid = func(fault *weft.SyntaxError) { report(display.messages(), fmt.Errorf("skipped %w", fault)) }
	}
	stats, err := db.Load(ctx, opts, sources...)
	display.close()
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("Read %s, added %d", count(stats.Read, "statement"), stats.Added)
	if stats.Skipped > 0 {
		summary += fmt.Sprintf(", skipped %d", stats.Skipped)
	}
	fmt.Fprintf(os.Stderr, "%s in %v\n", summary, since(start))
	warnOfInconsistency(ctx, db)
	return nil
}

func since(start time.Time) time.Duration { return time.Since(start).Round(time.Millisecond) }

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
)

type queryFlags struct {
	database
	dialectFlags
	inferenceFlags
	file    string
	format  format
	explain bool
	analyze bool
	timeout time.Duration
}

func queryCommand() *cobra.Command {
	var f queryFlags
	cmd := &cobra.Command{
		Use:   "query (--db DIR | --data FILE...) [flags] (QUERY | --file F)",
		Short: "Answer a SPARQL query",
		Example: `  weft query --db planets.db 'SELECT * { ?s ?p ?o } LIMIT 10'
  weft query --data examples/solar-system.ttl --file examples/visited-moons.rq --format json`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args) },
	}
	f.addFlags(cmd)
	f.addDialectFlags(cmd)
	f.addInferenceFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.file, "file", "", "read the query from the file `F`, or from standard input if it is -")
	flags.Var(&f.format, "format", "json xml csv tsv table, or for a graph nt nq ttl trig rdfxml jsonld table (default: table on a terminal, else tsv or nt)")
	flags.BoolVar(&f.explain, "explain", false, "print the plan instead of running it")
	flags.BoolVar(&f.analyze, "analyze", false, "run the query, and print its plan with what each operator did; as JSON with --format json")
	cmd.MarkFlagsMutuallyExclusive("explain", "analyze")
	flags.DurationVar(&f.timeout, "timeout", 0, "stop the query after a time `D`, like 30s")
	return cmd
}

func (f *queryFlags) run(ctx context.Context, args []string) error {
	if f.timeout < 0 {
		return errNegativeTimeout
	}
	query, err := sparqlOf(ctx, "query", args, f.file, f.base)
	if err != nil {
		return err
	}
	db, done, err := f.openWithRules(ctx, &f.database, f.inDialect(weft.Options{ReadOnly: true, AllowAnyService: true}))
	if err != nil {
		return err
	}
	defer done()
	if f.timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	err = toStdout(func(out io.Writer) error { return f.answer(ctx, db, query, out) })
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return fmt.Errorf("the query ran for more than --timeout %v", f.timeout)
	}
	return query.locate(err)
}

func (f *queryFlags) answer(ctx context.Context, db *weft.DB, query sparqlText, out io.Writer) error {
	if f.explain {
		plan, err := db.Explain(ctx, query.text, f.withInference(query.options())...)
		printLines(out, plan)
		return err
	}
	if f.analyze {
		return f.printAnalysis(ctx, db, query, out)
	}
	rows, err := db.Query(ctx, query.text, f.withInference(query.options())...)
	if err != nil {
		return err
	}
	return rows.Write(out, cmp.Or(f.format.Format, defaultFormat(rows.Form())))
}

// printAnalysis prints what was done even if the query then failed, since that shows where a slow one was stuck.
func (f *queryFlags) printAnalysis(ctx context.Context, db *weft.DB, query sparqlText, out io.Writer) error {
	analysis, err := db.Analyze(ctx, query.text, f.withInference(query.options())...)
	switch {
	case analysis == nil:
	case f.format.Format == weft.JSON:
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = errors.Join(err, encoder.Encode(analysis))
	default:
		printLines(out, analysis.String())
	}
	return err
}

func defaultFormat(form weft.Form) weft.Format {
	switch {
	case isTerminal(os.Stdout):
		return weft.Table
	case form == weft.Construct || form == weft.Describe:
		return weft.NTriples
	default:
		return weft.TSV
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/blazegraph"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/termkey"
)

type parseFlags struct {
	dialectFlags
	base   string
	format format
	contexts

	checked, failed int
}

func parseCommand() *cobra.Command {
	var f parseFlags
	cmd := &cobra.Command{
		Use:   "parse [flags] FILE|FOLDER|- ...",
		Short: "Check the syntax of RDF files, queries (.rq), updates (.ru) and rules (.rules)",
		RunE:  func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args) },
	}
	cmd.Flags().StringVar(&f.base, "base", "", "resolve relative IRIs against this `IRI` (default: each file's own)")
	cmd.Flags().Var(&f.format, "format", "the RDF syntax, whatever the extension: nt nq ttl trig rdfxml jsonld")
	f.addContextsFlag(cmd)
	f.addDialectFlags(cmd)
	return cmd
}

func (f *parseFlags) run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errors.New("give a file, a folder or - to check")
	}
	sources, err := sourcesOf(ctx, args, f.format.Format)
	if err != nil {
		return err
	}
	for _, s := range sources {
		f.check(ctx, s)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case f.failed == 0:
		return nil
	case f.checked == 1:
		return errReported
	default:
		return fmt.Errorf("%d of %d files failed", f.failed, f.checked)
	}
}

func (f *parseFlags) check(ctx context.Context, s weft.Source) {
	if s.Format == "" && isSPARQLFile(s.Name) {
		f.record(ctx, s.Name, "valid", f.checkSPARQL(ctx, s.Name))
		return
	}
	if s.Format == "" && syntax.Extension(s.Name) == ".rules" {
		f.record(ctx, s.Name, "valid", f.checkRules(ctx, s.Name))
		return
	}
	documents, err := source.Find(s.Name, s.Reader, syntax.Format(s.Format))
	if err != nil {
		f.record(ctx, s.Name, "", err)
	}
	for _, d := range documents {
		statements, err := f.countStatements(ctx, d)
		f.record(ctx, d.Name, count(statements, "statement"), err)
	}
}

func (f *parseFlags) record(ctx context.Context, name, finding string, err error) {
	f.checked++
	switch {
	case ctx.Err() != nil:
	case err != nil:
		f.failed++
		report(os.Stderr, err)
	default:
		fmt.Printf("%s: %s\n", results.Visible(name), finding)
	}
}

func isSPARQLFile(path string) bool {
	return slices.Contains([]string{".rq", ".sparql", ".ru"}, syntax.Extension(path))
}

func (f *parseFlags) checkSPARQL(ctx context.Context, path string) error {
	s, err := readSPARQL(ctx, path, f.base)
	if err != nil {
		return err
	}
	dialect, err := blazegraph.New(f.blazegraph, f.wikibase)
	if err != nil {
		return err
	}
	opts := sparql.Options{Name: s.name, Base: s.base}
	if dialect.Configure(&opts); syntax.Extension(path) == ".ru" {
		_, err = sparql.ParseUpdate(s.text, opts)
	} else {
		_, err = sparql.Parse(s.text, opts)
	}
	return err
}

func (f *parseFlags) checkRules(ctx context.Context, path string) error {
	s, err := readSPARQL(ctx, path, f.base)
	if err != nil {
		return err
	}
	return weft.CheckRules(weft.RuleFile{Name: s.name, Text: s.text, Base: s.base})
}

func (f *parseFlags) countStatements(ctx context.Context, d source.Document) (total int64, err error) {
	counters := make([]counter, runtime.GOMAXPROCS(0))
	sinks := make([]termkey.QuadSink, len(counters))
	for i := range counters {
		sinks[i] = &counters[i]
	}
	err = source.Read(ctx, []source.Document{d}, source.Options{Base: f.base, Strict: true, LoadContext: f.contextLoader(ctx)}, sinks...)
	for _, c := range counters {
		total += c.statements
	}
	return total, err
}

type counter struct {
	statements int64
	_          [56]byte // a cache line to itself
}

func (c *counter) Quad(_, _, _, _ []byte) error {
	c.statements++
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/rdf"
)

type whyFlags struct {
	dir, graph string
	format     string
}

func whyCommand() *cobra.Command {
	var f whyFlags
	cmd := &cobra.Command{
		Use:   "why --db DIR [flags] SUBJECT PREDICATE OBJECT",
		Short: "Prove a statement from the asserted ones and the rules",
		Long: `Prove a statement from the asserted ones and the rules.

Terms are written as in SPARQL, with the prefixes of the rule files. An IRI needs no angle brackets.`,
		Example: "  weft why --db family.db :ada :ancestor :cleo",
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args) },
	}
	requireDB(cmd, &f.dir)
	cmd.Flags().StringVar(&f.graph, "graph", "", "the statement is in the graph with this `IRI`")
	cmd.Flags().StringVar(&f.format, "format", "text", "text or json")
	return cmd
}

func (f *whyFlags) run(ctx context.Context, args []string) error {
	if len(args) != 3 {
		return errors.New("give a subject, a predicate and an object")
	}
	if f.format != "text" && f.format != "json" {
		return fmt.Errorf("no format %q for a proof: choose text or json", f.format)
	}
	return withDB(f.dir, &weft.Options{ReadOnly: true}, func(db *weft.DB) error {
		prefixes, err := prefixesOfRules(db)
		if err != nil {
			return err
		}
		var terms [4]rdf.Term
		for i, arg := range append(args, f.graph) {
			if terms[i], err = parseTerm(arg, prefixes); err != nil && (i < len(args) || arg != "") {
				return err
			}
		}
		proof, err := db.Why(ctx, rdf.Quad{S: terms[0], P: terms[1], O: terms[2], G: terms[3]})
		if err != nil {
			return err
		}
		return toStdout(func(out io.Writer) error {
			if f.format == "text" {
				printProofs(out, []*weft.Proof{proof})
				return nil
			}
			encoded, err := proof.MarshalJSON()
			_, _ = out.Write(encoded) // toStdout reports it.
			return err
		})
	})
}

func prefixesOfRules(db *weft.DB) (map[string]string, error) {
	files, err := db.Rules()
	if err != nil {
		return nil, err
	}
	prefixes := map[string]string{}
	for _, file := range append([]weft.RuleFile{weft.OWLRL()}, files...) {
		rules, err := sparql.ParseRules(file.Text, sparql.Options{Name: file.Name, Base: file.Base})
		if err != nil {
			return nil, err
		}
		if len(rules) > 0 {
			maps.Copy(prefixes, rules[len(rules)-1].Query.Prefixes)
		}
	}
	return prefixes, nil
}

// parseTerm reads a term of SPARQL, a bare IRI, or a blank node by its label in the database.
func parseTerm(arg string, prefixes map[string]string) (rdf.Term, error) {
	prefix, _, _ := strings.Cut(arg, ":")
	_, declared := prefixes[prefix]
	switch label, blank := strings.CutPrefix(arg, "_:"); {
	case arg == "a":
		return rdf.IRI(rdf.NamespaceRDF + "type"), nil
	case blank:
		return rdf.Blank(label), nil
	case !declared && text.CheckIRI(arg) == nil:
		return rdf.IRI(arg), nil
	}
	q, err := sparql.Parse("ASK { VALUES ?term {\n"+arg+"\n} }", sparql.Options{Prefixes: prefixes})
	if fault, ok := errors.AsType[*weft.SyntaxError](err); ok {
		return rdf.Term{}, fmt.Errorf("%q is not a term: %s", arg, fault.Message)
	}
	if values, ok := q.Where.(*sparql.Values); ok && len(values.Rows) == 1 && !values.Rows[0][0].IsZero() {
		return values.Rows[0][0], nil
	}
	return rdf.Term{}, fmt.Errorf("%q is not one term", arg)
}

func printProofs(out io.Writer, proofs []*weft.Proof) {
	for _, proof := range proofs {
		printLines(out, proof.String())
	}
}

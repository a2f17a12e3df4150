package main

import (
	"io"
	"maps"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/rdf"
)

func dumpCommand() *cobra.Command {
	var (
		at       location
		syntax   = format{weft.NQuads}
		declared map[string]string
		inferred bool
	)
	cmd := &cobra.Command{
		Use:   "dump --db DIR [flags]",
		Short: "Write out every asserted statement of a database",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			prefixes := map[string]string{"rdf": rdf.NamespaceRDF, "rdfs": "http://www.w3.org/2000/01/rdf-schema#", "xsd": rdf.NamespaceXSD}
			maps.Copy(prefixes, declared)
			opts := &weft.DumpOptions{Format: syntax.Format, Prefixes: prefixes, Inferred: inferred}
			return at.use(cmd.Context(), &weft.Options{ReadOnly: true}, func(db *weft.DB) error {
				return toStdout(func(out io.Writer) error { return db.Dump(cmd.Context(), out, opts) })
			})
		},
	}
	at.addLocationFlags(cmd)
	cmd.Flags().Var(&syntax, "format", "nq trig jsonld, or without named graphs nt ttl rdfxml")
	cmd.Flags().StringToStringVar(&declared, "prefix", nil, "shorten IRIs with a prefix, `NAME=IRI` (repeatable)")
	cmd.Flags().BoolVar(&inferred, "inferred", false, "also write the statements that rules infer")
	return cmd
}

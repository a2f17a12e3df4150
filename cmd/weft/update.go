package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
)

type updateFlags struct {
	dir, base, file string
	resourceFlags
	dialectFlags
	inferenceFlags
}

func updateCommand() *cobra.Command {
	var f updateFlags
	cmd := &cobra.Command{
		Use:   "update --db DIR [flags] (UPDATE | --file F)",
		Short: "Run a SPARQL update, all or nothing",
		Long:  "Run a SPARQL update, all or nothing. The database is created if there is none.",
		Example: `  weft update --db planets.db 'INSERT DATA { <urn:Ceres> <urn:radiusKm> 470 }'
  weft update --db planets.db --file changes.ru`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args) },
	}
	requireDB(cmd, &f.dir)
	f.addDialectFlags(cmd)
	f.addNoInferredFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.file, "file", "", "read the update from the file `F`, or from standard input if it is -")
	flags.StringVar(&f.base, "base", "", "resolve relative IRIs against this `IRI` (default: the file's own)")
	f.addResourceFlags(cmd)
	return cmd
}

func (f *updateFlags) run(ctx context.Context, args []string) error {
	request, err := sparqlOf(ctx, "update", args, f.file, f.base)
	if err != nil {
		return err
	}
	opts := f.inDialect(weft.Options{AllowAnyService: true, AllowAnyLoad: true})
	if err := f.limit(&opts); err != nil {
		return err
	}
	return withDB(f.dir, &opts, func(db *weft.DB) error {
		if err := f.runUpdate(ctx, db, request); err != nil {
			return request.locate(err)
		}
		settle(ctx, db)
		warnOfInconsistency(ctx, db)
		return nil
	})
}

func (f *inferenceFlags) runUpdate(ctx context.Context, db *weft.DB, request sparqlText) error {
	start := time.Now()
	changes, err := db.Update(ctx, request.text, f.withInference(request.options())...)
	if err == nil {
		fmt.Fprintf(os.Stderr, "Inserted %s, deleted %d in %v\n", count(changes.Inserted, "statement"), changes.Deleted, since(start))
	}
	return err
}

// settle only reports a failure: the updates stand whatever happens now, and scripts would run them again.
func settle(ctx context.Context, db *weft.DB) {
	if err := db.Settle(ctx); err != nil {
		report(os.Stderr, fmt.Errorf("the update is committed, but not yet merged: %w", err))
	}
}

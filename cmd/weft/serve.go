package main

import (
	"context"
	"errors"
	"net"

	"github.com/spf13/cobra"
)

type serveFlags struct {
	database
	httpFlags
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve (--db DIR | --data FILE...) [flags]",
		Short: "Serve SPARQL, the Graph Store, Blazegraph's API and the workbench over HTTP",
		Long: "Serve SPARQL at /sparql, the Graph Store at /store, Blazegraph's API below /bigdata and /blazegraph, and the\n" +
			"workbench at /.\n\n" + environmentHelp,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args) },
	}
	f.addFlags(cmd)
	f.addHTTPFlags(cmd)
	return cmd
}

func (f *serveFlags) run(ctx context.Context, args []string) error {
	if len(args) > 0 && len(f.data) == 0 {
		return errors.New("give --data before the files to serve")
	}
	f.data, f.server.Dir = append(f.data, args...), f.dir
	if err := f.completeOptions(ctx, &f.resourceFlags); err != nil {
		return err
	}
	// Listening first reports a port in use before a long load, not after.
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	db, err := f.open(ctx, f.server.Database)
	if err != nil {
		return err
	}
	defer db.Close()
	return f.serve(ctx, listener, db)
}

package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/bench/peer"
	"github.com/weft/weft/bench/workload"
)

func peerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "peer", Short: "Load and serve another database, on loopback, until interrupted"}
	cmd.AddCommand(qleverCommand(), virtuosoCommand(), oxigraphCommand(), duckDBCommand(), loopsCommand())
	return cmd
}

func qleverCommand() *cobra.Command {
	var q peer.QLever
	var gibibytes uint
	cmd := hostCommand("qlever", "QLever, in a build that listens on loopback", func(config peer.Config) (peer.Peer, error) {
		if config.Dir == "" || gibibytes == 0 {
			return nil, errors.New("qlever needs a --dir, and --memory-gib of at least 1")
		}
		q.Config, q.Memory = config, int64(gibibytes)<<30
		return q, nil
	})
	cmd.Flags().StringVar(&q.Programs, "programs", "", "the folder of qlever-index and qlever-server (default: on the PATH)")
	cmd.Flags().StringVar(&q.Vocabulary, "vocabulary", "in-memory-uncompressed", "for --load; QLever's own default is on-disk-compressed")
	cmd.Flags().UintVar(&gibibytes, "memory-gib", 4, "for sorting a load, and for queries; the vocabulary comes on top")
	cmd.Flags().BoolVar(&q.HashGrouping, "hash-grouping", true, "group by hashing, which QLever by itself does not")
	cmd.Flags().BoolVar(&q.Updates, "updates", false, "print a URL that takes updates, which last until the server stops")
	return cmd
}

func virtuosoCommand() *cobra.Command {
	var threads, gibibytes uint
	var updates, sync bool
	cmd := hostCommand("virtuoso", "Virtuoso 7 (virtuoso-t and isql-vt on the PATH)", func(config peer.Config) (peer.Peer, error) {
		if config.Dir == "" || threads == 0 || gibibytes == 0 {
			return nil, errors.New("virtuoso needs a --dir, and --threads and --memory-gib of at least 1")
		}
		return peer.Virtuoso{Config: config, Threads: int(threads), Memory: int64(gibibytes) << 30, Updates: updates, Sync: sync}, nil
	})
	cmd.Flags().UintVar(&threads, "threads", uint(runtime.NumCPU()), "bulk loaders, and threads a query")
	cmd.Flags().UintVar(&gibibytes, "memory-gib", 6, "half for buffers, which should hold the database, and half for queries")
	cmd.Flags().BoolVar(&updates, "updates", false, "take updates at the endpoint, from now on")
	cmd.Flags().BoolVar(&sync, "sync", true, "sync the transaction log at each commit, which Virtuoso by itself does not")
	return cmd
}

func oxigraphCommand() *cobra.Command {
	var python string
	cmd := hostCommand("oxigraph", "Oxigraph (pyoxigraph); in memory without --dir", func(config peer.Config) (peer.Peer, error) {
		return peer.Oxigraph{Config: config, Python: python}, nil
	})
	cmd.Flags().StringVar(&python, "python", "python3", "an interpreter that has pyoxigraph")
	return cmd
}

func duckDBCommand() *cobra.Command {
	var program string
	var threads, gibibytes uint
	cmd := hostCommand("duckdb", "DuckDB, on tables of integers, for the queries that have twins in SQL", func(config peer.Config) (peer.Peer, error) {
		if config.Dir == "" || threads == 0 || gibibytes == 0 {
			return nil, errors.New("duckdb needs a --dir, and --threads and --memory-gib of at least 1")
		}
		return peer.DuckDB{Config: config, Program: program, Threads: int(threads), Memory: int64(gibibytes) << 30, Twins: workload.Twins()}, nil
	})
	cmd.Flags().StringVar(&program, "program", "duckdb", "DuckDB's command line")
	cmd.Flags().UintVar(&threads, "threads", uint(runtime.NumCPU()), "threads a query")
	cmd.Flags().UintVar(&gibibytes, "memory-gib", 4, "the limit of its memory, and that of its temporary files")
	return cmd
}

func loopsCommand() *cobra.Command {
	var file string
	cmd := hostCommand("loops", "Plain Go loops for a few queries of social-wide, on one core", func(config peer.Config) (peer.Peer, error) {
		return peer.Loops{Config: config, File: file}, nil
	})
	cmd.Long = cmd.Short + ": " + strings.Join(peer.LoopNames(), ", ")
	cmd.Flags().StringVar(&file, "data", "", "the social data, in N-Triples")
	cmd.MarkFlagsOneRequired("data")
	return cmd
}

func hostCommand(name, short string, build func(peer.Config) (peer.Peer, error)) *cobra.Command {
	var config peer.Config
	var listen, file string
	var serve bool
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	cmd.Flags().StringVar(&config.Dir, "dir", "", "the database's folder")
	cmd.Flags().StringVar(&file, "load", "", "a file of RDF to load first")
	cmd.Flags().BoolVar(&serve, "serve", true, "serve queries; --serve=false only loads")
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "a loopback address; port 0 picks one")
	cmd.Flags().DurationVar(&config.Timeout, "timeout", defaultTimeout, "when the peer gives up on a query")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if config.Listen, err = peer.Loopback(listen); err != nil {
			return err
		}
		if entries, _ := os.ReadDir(config.Dir); file != "" && (config.Dir == "" || len(entries) > 0) {
			return errors.New("--load needs a new or empty --dir")
		}
		p, err := build(config)
		if err != nil {
			return err
		}
		if file != "" {
			stats, err := p.Load(cmd.Context(), file)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), name, stats)
		}
		if !serve {
			return nil
		}
		return p.Serve(cmd.Context(), func(url string) { fmt.Fprintf(cmd.OutOrStdout(), "%s=%s\n", name, url) })
	}
	return cmd
}

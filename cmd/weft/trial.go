package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/embedded"
	"github.com/weft/weft/internal/cluster/launch"
	"github.com/weft/weft/internal/cluster/objects"
)

const maxTrialNodes = 32

type trialFlags struct {
	dir         string
	nodes, port int
}

func trialCommand() *cobra.Command {
	var f trialFlags
	cmd := &cobra.Command{
		Use:   "trial [--dir DIR] [FILE...]",
		Short: "Run a small cluster on this machine, to try it",
		Long: `Run a small cluster on this machine, to try it: etcd in this process, a folder as the store, and each node as a
process of its own, which you may kill. The files are loaded first. Ctrl-C stops it all.`,
		Example: "  weft trial examples/solar-system.ttl",
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args) },
	}
	cmd.Flags().StringVar(&f.dir, "dir", "", "keep the cluster in the folder `DIR` (default: a temporary one)")
	cmd.Flags().IntVar(&f.nodes, "nodes", 3, "start `N` nodes")
	cmd.Flags().IntVar(&f.port, "port", 9999, "serve HTTP on loopback from the port `N` upwards; 0 for any")
	return cmd
}

func (f *trialFlags) run(ctx context.Context, files []string) (err error) {
	if f.nodes < 1 || f.nodes > maxTrialNodes {
		return fmt.Errorf("a trial has 1 to %d nodes", maxTrialNodes)
	}
	sources, err := sourcesOf(ctx, files, "")
	if err != nil {
		return err
	}
	if f.dir == "" {
		if f.dir, err = os.MkdirTemp("", "weft-trial-"); err != nil {
			return err
		}
		defer os.RemoveAll(f.dir)
	}
	if f.dir, err = filepath.Abs(f.dir); err != nil {
		return err
	}
	etcd, err := embedded.Start(filepath.Join(f.dir, "etcd"), embedded.Options{})
	if err != nil {
		return err
	}
	defer etcd.Close()
	services := cluster.Services{Etcd: etcd.URL(), Store: objects.FolderURL(filepath.Join(f.dir, "store"))}
	if len(sources) > 0 {
		if err := services.Use(ctx, &weft.Options{}, func(db *weft.DB) error { return new(loadFlags).load(ctx, db, sources) }); err != nil {
			return err
		}
	}
	return f.runNodes(ctx, services)
}

func (f *trialFlags) runNodes(ctx context.Context, services cluster.Services) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	secret := filepath.Join(f.dir, "secret")
	if err := writeSecret(secret); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	var nodes []*launch.Node
	defer func() {
		for _, node := range nodes {
			node.Stop()
		}
	}()
	for i := range f.nodes {
		name, port := "node"+strconv.Itoa(i+1), 0
		if f.port != 0 {
			port = f.port + i
		}
		node, err := launch.Start(ctx, program, os.Environ(), os.Stderr,
			"--etcd", services.Etcd, "--store", services.Store, "--cache", filepath.Join(f.dir, name), "--name", name, "--secret-file", secret,
			"--listen", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)), "--peer", "127.0.0.1:0", "--log-level", "warn")
		if err != nil {
			return fmt.Errorf("%s did not start: %w", name, err)
		}
		nodes = append(nodes, node)
		fmt.Fprintf(os.Stderr, "%s is process %d, at %s\n", name, node.Process.Pid, node.URL)
	}
	fmt.Fprintf(os.Stderr, "Other commands reach the cluster with --etcd %s --store %s\n", services.Etcd, services.Store)
	<-ctx.Done()
	return nil
}

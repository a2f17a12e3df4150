package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/cluster"
)

type nodeFlags struct {
	httpFlags
	resourceFlags
	clusterFlags
	node       cluster.Config
	cacheSize  size
	secretFile string
	supervised bool
}

func nodeCommand() *cobra.Command {
	f := nodeFlags{cacheSize: cluster.DefaultCacheSize}
	cmd := &cobra.Command{
		Use:   "node --etcd URL --store URL --cache DIR [flags]",
		Short: "Serve a database as one node of a cluster",
		Long: "Serve a database as one node of a cluster. Every node answers all that weft serve does. The data is in the\n" +
			"store and its catalog in etcd, so a node can be added or lost at any time.\n\n" + environmentHelp,
		Example: "  weft node --etcd http://127.0.0.1:2379 --store file:///srv/weft --cache /var/cache/weft",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context()) },
	}
	f.addHTTPFlags(cmd)
	f.addResourceFlags(cmd)
	flags, n := cmd.Flags(), &f.node
	flags.AddFlagSet(f.flagSet())
	flags.StringVar(&n.CacheDir, "cache", "", "keep copies of the store's files in the folder `DIR`, which is this node's alone")
	flags.Var(&f.cacheSize, "cache-size", "the most to keep there")
	flags.StringVar(&n.Peer, "peer", "127.0.0.1:9998", "listen for other nodes on `HOST:PORT`")
	flags.StringVar(&n.AdvertisePeer, "advertise-peer", "", "the `HOST:PORT` at which other nodes reach this one (default: --peer, with the machine's name for 0.0.0.0)")
	flags.StringVar(&n.URL, "advertise-url", "", "the `URL` to list this node under (default: likewise from --listen)")
	flags.StringVar(&n.Name, "name", "", "the node's `NAME`, which decides what it caches (default: its advertised peer address)")
	flags.StringVar(&f.secretFile, "secret-file", "", "a `FILE` from weft secret, the same on all nodes; needed off loopback")
	flags.DurationVar(&n.Lease, "lease", cluster.DefaultLease, "give up on a node that has been silent for a time `D`")
	flags.StringToStringVar(&n.Settings, "set", nil, "a setting for tests, `NAME=VALUE`")
	flags.BoolVar(&f.supervised, "supervised", false, "stop when standard input ends, and so with the parent process")
	flags.Lookup("set").Hidden, flags.Lookup("supervised").Hidden = true, true
	return cmd
}

func (f *nodeFlags) run(ctx context.Context) (err error) {
	if err := f.completeConfig(ctx); err != nil {
		return err
	}
	if f.supervised {
		var stop context.CancelFunc
		ctx, stop = context.WithCancel(ctx)
		go func() {
			defer stop()
			_, _ = io.Copy(io.Discard, os.Stdin)
		}()
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	f.node.URL = cmp.Or(f.node.URL, f.root(cluster.Reachable(listener.Addr())))
	node, err := cluster.Start(ctx, f.node)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Close()) }()
	f.server.Node = node
	return f.serve(ctx, listener, node.DB())
}

func (f *nodeFlags) completeConfig(ctx context.Context) error {
	if f.node.CacheDir == "" {
		return errors.New("give --etcd URL, --store URL and --cache DIR")
	}
	if err := f.completeServices(); err != nil {
		return err
	}
	if err := f.completeOptions(ctx, &f.resourceFlags); err != nil {
		return err
	}
	n := &f.node
	n.Services, n.CacheSize, n.Database, n.Log = f.services, int64(f.cacheSize), f.server.Database, f.server.Log
	if f.secretFile == "" && f.server.Token != "" {
		return errors.New("with a token, give --secret-file too: whoever passes for a node may write")
	} else if f.secretFile == "" {
		return nil
	}
	secrets, err := readSecret(f.secretFile, "secret")
	n.Secrets = strings.Fields(secrets)
	return err
}

func secretCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "secret FILE",
		Short: "Write a new secret for the nodes of a cluster to know each other by",
		Args:  onePath("give the new file to put the secret in"),
		RunE:  func(_ *cobra.Command, args []string) error { return writeSecret(args[0]) },
	}
}

func writeSecret(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, rand.Text()+rand.Text())
	return errors.Join(err, file.Close())
}

func publishCommand() *cobra.Command {
	var (
		f       clusterFlags
		dir     string
		replace bool
	)
	cmd := &cobra.Command{
		Use:   "publish --db DIR --etcd URL --store URL [flags]",
		Short: "Copy a database to a cluster, without parsing it again",
		Args:  cobra.NoArgs,
	}
	ofCluster := f.flagSet()
	requireDB(cmd, &dir)
	cmd.Flags().AddFlagSet(ofCluster)
	cmd.Flags().BoolVar(&replace, "replace", false, "drop what the cluster holds")
	return timed(cmd, "Published", func([]string) error {
		if err := cmp.Or(readEnvironment(ofCluster), f.completeServices()); err != nil {
			return err
		}
		err := f.services.Publish(cmd.Context(), dir, replace)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%w: give --replace to drop it", err)
		}
		return err
	})
}

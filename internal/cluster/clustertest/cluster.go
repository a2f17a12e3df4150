//go:build unix

package clustertest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/internal/cluster/embedded"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/cluster/objects/s3test"
	"github.com/weft/weft/internal/testkit"
)

// binaryDir is where Main has weft built.
var binaryDir string

// Main is the TestMain of a package that starts clusters.
func Main(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "weft-binary-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("WEFT_BINARY"); given != "" {
		return given, nil
	}
	path := filepath.Join(binaryDir, "weft")
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", path, "github.com/weft/weft/cmd/weft").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building weft: %w\n%s", err, out)
	}
	return path, nil
})

// Config is what to start.
type Config struct {
	Nodes int
	// DB, if set, is the folder of a database to publish first.
	DB string
	// Flags and Env are added to those of each node.
	Flags, Env []string
	// S3 makes the store SeaweedFS in place of a folder.
	S3 bool
	// Etcd, if set, is the flags for an etcd that the test has started. By default one runs in this process.
	Etcd []string
	// Links puts a proxy on every link, so that it can be cut.
	Links bool
}

// Cluster is a running cluster. It stops when the test ends, and shows the nodes' logs if that has failed.
type Cluster struct {
	testing.TB
	Nodes []*Node
	// Program is the path of weft.
	Program string

	config Config
	dir    string
	store  string
	etcd   *embedded.Server
	s3     *s3test.Server
	subnet [2]byte  // of the nodes' addresses in 127/8, by which a proxy knows who calls
	byHost sync.Map // of *Node
}

// Start starts a cluster whose nodes know each other by a secret, and returns when all of them use each other.
func Start(t testing.TB, config Config) *Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("starting processes is not short")
	}
	if config.Links && runtime.GOOS != "linux" {
		t.Skip("cutting links needs all of 127.0.0.0/8 to be local")
	}
	c := &Cluster{TB: t, config: config, dir: t.TempDir()}
	var err error
	c.Program, err = build()
	testkit.Must(c, err)
	rand.Read(c.subnet[:])
	if c.store = objects.FolderURL(filepath.Join(c.dir, "store")); config.S3 {
		c.s3 = s3test.Start(t)
		c.store = "s3://" + c.s3.Bucket + "/" + rand.Text()
	}
	if config.Etcd == nil {
		c.StartEtcd()
		t.Cleanup(func() { c.StopEtcd() })
	}
	testkit.Must(c, os.WriteFile(c.secretFile(), []byte(rand.Text()+rand.Text()), 0o600))
	if config.DB != "" {
		c.MustRun("publish", "--db", config.DB)
	}
	for range config.Nodes {
		c.Add()
	}
	c.AwaitUsable(config.Nodes)
	return c
}

func (c *Cluster) secretFile() string { return filepath.Join(c.dir, "secret") }

// StartEtcd starts the cluster's own etcd again, with its data and its port.
func (c *Cluster) StartEtcd() {
	opts := embedded.Options{NoSync: true}
	if c.etcd != nil {
		opts.Port = c.etcd.Port()
	} else {
		opts.Port = testkit.FreeAddress(c).Port
	}
	etcd, err := embedded.Start(filepath.Join(c.dir, "etcd"), opts)
	testkit.Must(c, err)
	c.etcd = etcd
}

// StopEtcd stops it.
func (c *Cluster) StopEtcd() { c.etcd.Close() }

func (c *Cluster) etcdFlags() []string {
	if c.config.Etcd != nil {
		return c.config.Etcd
	}
	return []string{"--etcd", c.etcd.URL()}
}

// environment leaves out the variables that would point a process at anything but this cluster.
func (c *Cluster) environment(s3Address string) []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "WEFT_") || strings.HasPrefix(v, "AWS_") })
	if c.s3 != nil {
		env = append(env, c.s3.Env(s3Address)...)
	}
	return append(env, c.config.Env...)
}

// Command returns weft with some arguments and the flags that name the cluster. No proxy is on its links.
func (c *Cluster) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Program, slices.Concat(args, c.etcdFlags(), []string{"--store", c.store})...)
	var s3Address string
	if c.s3 != nil {
		s3Address = c.s3.Addr
	}
	cmd.Env = append(c.environment(s3Address), "TMPDIR="+c.dir)
	return cmd
}

// MustRun runs such a command, and returns all that it printed.
func (c *Cluster) MustRun(args ...string) string {
	c.Helper()
	out, err := c.Command(c.Context(), args...).CombinedOutput()
	if err != nil {
		c.Fatalf("weft %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// awaitLimit ends a wait that would never end. It is far above what anything takes on a busy machine.
const awaitLimit = 2 * time.Minute

// Await returns once a condition has no complaint.
func (c *Cluster) Await(condition func() error) {
	c.Helper()
	for start, pause := time.Now(), 5*time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Since(start) > awaitLimit {
			c.Fatalf("after %v: %v", awaitLimit, err)
		}
		time.Sleep(pause)
	}
}

// Running returns the nodes that have a process.
func (c *Cluster) Running() []*Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return n.process == nil })
}

// AwaitMetric returns once a metric has a value on every running node.
func (c *Cluster) AwaitMetric(name string, want float64) {
	c.Helper()
	for _, n := range c.Running() {
		n.AwaitMetric(name, want)
	}
}

// AwaitUsable returns once every running node places work on so many.
func (c *Cluster) AwaitUsable(count int) {
	c.Helper()
	c.AwaitMetric("weft_cluster_usable_members", float64(count))
}

// Writer waits until just one running node holds itself to be the writer. None may be paused.
func (c *Cluster) Writer() (writer *Node) {
	c.Helper()
	c.Await(func() error {
		writers := slices.DeleteFunc(c.Running(), func(n *Node) bool { return n.Metric("weft_cluster_writer") != 1 })
		if len(writers) != 1 {
			return fmt.Errorf("there are %d writers", len(writers))
		}
		writer = writers[0]
		return nil
	})
	return writer
}

// Others returns the running nodes but one.
func (c *Cluster) Others(but *Node) []*Node {
	return slices.DeleteFunc(c.Running(), func(n *Node) bool { return n == but })
}

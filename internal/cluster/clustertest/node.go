//go:build unix

package clustertest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/weft/weft/internal/cluster/launch"
	"github.com/weft/weft/internal/testkit"
)

// shownLogBytes is how much of each log a failed test shows.
const shownLogBytes = 12 << 10

// longLease outlasts any stall of a busy machine. A test that waits for a lease to run out gives a shorter one.
const longLease = "30s"

const anyPort = "127.0.0.1:0"

// startAttempts is how often a node is started that gives up on etcd, as it does if a stall outlasts a short lease.
const startAttempts = 3

var gaveUpOnEtcd = regexp.MustCompile(`(unavailable: etcd: .*|etcd: no answer|deadline exceeded|lease not found)\n$`)

// Node is one weft process after another, with one name, address and cache. Requests may be sent from any
// goroutine. All else is for the test's own.
type Node struct {
	Name, URL string
	// The node's links, if the cluster has [Config.Links].
	Peers, Etcd, Store Link

	cluster *Cluster
	flags   []string
	env     []string
	log     *os.File
	process *launch.Node // nil while it is down
}

// Add starts a further node, with some flags of its own.
func (c *Cluster) Add(flags ...string) *Node {
	c.Helper()
	number := len(c.Nodes) + 1
	n := &Node{Name: "n" + strconv.Itoa(number), cluster: c}
	listen, etcdFlags, s3Address := anyPort, c.etcdFlags(), ""
	if c.s3 != nil {
		s3Address = c.s3.Addr
	}
	peer := []string{"--peer", anyPort}
	if c.config.Links {
		host := fmt.Sprintf("127.%d.%d.%d", c.subnet[0], c.subnet[1], 1+number)
		c.byHost.Store(host, n)
		free := testkit.FreeAddresses(c, host, 2) // for it to come back at
		address := free[0].String()
		listen = free[1].String()
		peer = []string{"--peer", address, "--advertise-peer", c.proxy(address, n.linksFrom)}
		etcdFlags = []string{"--etcd", "http://" + c.proxy(strings.TrimPrefix(c.etcd.URL(), "http://"), only(&n.Etcd))}
		if c.s3 != nil {
			s3Address = c.proxy(s3Address, only(&n.Store))
		}
	}
	n.env = c.environment(s3Address)
	n.flags = slices.Concat(etcdFlags, peer, []string{
		"--store", c.store, "--name", n.Name, "--cache", n.CacheDir(), "--secret-file", c.secretFile(), "--lease", longLease,
	}, c.config.Flags, flags)
	var err error
	n.log, err = os.Create(filepath.Join(c.dir, n.Name+".log"))
	testkit.Must(c, err)
	c.Cleanup(n.cleanUp)
	n.URL = n.start(listen)
	c.Nodes = append(c.Nodes, n)
	return n
}

// linksFrom returns what a connection to the node crosses. A node calls from the address that it listens on.
func (n *Node) linksFrom(host string) []*Link {
	if caller, ok := n.cluster.byHost.Load(host); ok {
		return []*Link{&caller.(*Node).Peers, &n.Peers}
	}
	return []*Link{&n.Peers}
}

// CacheDir returns the folder of the node's cache.
func (n *Node) CacheDir() string { return filepath.Join(n.cluster.dir, n.Name) }

func (n *Node) start(address string) (url string) {
	c := n.cluster
	c.Helper()
	for attempt := 1; ; attempt++ {
		var err error
		if n.process, err = launch.Start(c.Context(), c.Program, n.env, n.log, append([]string{"--listen", address}, n.flags...)...); err == nil {
			return n.process.URL
		}
		if attempt == startAttempts || !gaveUpOnEtcd.MatchString(n.Log()) {
			c.Fatalf("starting %s: %v", n.Name, err)
		}
		c.Logf("%s gave up on etcd, and is started again", n.Name)
	}
}

// Start starts the node again. Only with [Config.Links] is its port sure to be free.
func (n *Node) Start() { n.start(strings.TrimPrefix(n.URL, "http://")) }

// Log returns all that the node has logged.
func (n *Node) Log() string {
	text, err := os.ReadFile(n.log.Name())
	testkit.Must(n.cluster, err)
	return string(text)
}

func (n *Node) cleanUp() {
	if n.process != nil {
		n.Kill()
	}
	n.log.Close()
	if log := n.Log(); n.cluster.Failed() {
		n.cluster.Logf("the log of %s ends:\n%s", n.Name, log[max(0, len(log)-shownLogBytes):])
	}
}

// Pid returns the ID of the node's process.
func (n *Node) Pid() int { return n.process.Process.Pid }

func (n *Node) signal(signal syscall.Signal) {
	if err := n.process.Process.Signal(signal); err != nil {
		n.cluster.Errorf("%s has ended by itself, with %v", n.Name, n.process.Wait())
	}
}

// Kill sends SIGKILL, and waits for the end.
func (n *Node) Kill() {
	n.signal(syscall.SIGKILL)
	_ = n.process.Wait()
	n.process = nil
}

// Stop sends SIGTERM, and waits for an orderly end.
func (n *Node) Stop() {
	n.signal(syscall.SIGTERM)
	if err := n.process.Wait(); err != nil {
		n.cluster.Errorf("%s stopped with %v", n.Name, err)
	}
	n.process = nil
}

// Pause sends SIGSTOP.
func (n *Node) Pause() { n.signal(syscall.SIGSTOP) }

// Resume sends SIGCONT.
func (n *Node) Resume() { n.signal(syscall.SIGCONT) }

func (n *Node) links() []*Link { return []*Link{&n.Peers, &n.Etcd, &n.Store} }

// Cut cuts all of the node's links. Clients still reach it.
func (n *Node) Cut() {
	for _, l := range n.links() {
		l.Cut()
	}
}

// Heal undoes any cut.
func (n *Node) Heal() {
	for _, l := range n.links() {
		l.Heal()
	}
}

// Reset breaks all of the node's connections but its clients'.
func (n *Node) Reset() {
	for _, l := range n.links() {
		l.Reset()
	}
}

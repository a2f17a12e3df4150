package cluster

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"strings"
	"time"
	"unicode"

	"google.golang.org/grpc/credentials/insecure"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/cluster/member"
	"github.com/weft/weft/internal/cluster/peer"
	"github.com/weft/weft/internal/cluster/replica"
	"github.com/weft/weft/internal/server/access"
)

// The time for which a silent node keeps its place.
const (
	DefaultLease = 5 * time.Second
	MinLease     = 2 * time.Second // etcd's own least, with its default election timeout
)

// DefaultCacheSize is what a zero [Config.CacheSize] stands for.
const DefaultCacheSize = replica.DefaultCacheSize

const maxNameBytes = 255

// Config describes a node.
type Config struct {
	Services
	// CacheDir is a folder that is the node's alone. CacheSize, unless 0, bounds what it keeps there.
	CacheDir  string
	CacheSize int64

	// Name decides which partitions the node is given. The default is its advertised peer address.
	Name string
	// Peer is where the node listens for other nodes.
	Peer string
	// AdvertisePeer is where they reach it. The default is Peer, with the machine's name in place of 0.0.0.0.
	AdvertisePeer string
	// URL is where clients reach it, for the list of members.
	URL string
	// Secrets are what nodes know each other by. See [peer.MutualTLS]. Off loopback there must be one.
	Secrets []string
	// Lease, unless 0, replaces [DefaultLease].
	Lease time.Duration

	// Database configures queries. If it is read-only, the node never becomes the writer.
	Database weft.Options
	// Settings are for tests. See settings.go.
	Settings map[string]string
	Log      *slog.Logger
}

// check reports a mistake, or a way of running that would be unsafe.
func (c *Config) check() error {
	for _, address := range []string{c.Peer, cmp.Or(c.AdvertisePeer, c.Peer)} {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return fmt.Errorf("the peer address %q is not like HOST:PORT", address)
		}
		if len(c.Secrets) == 0 && !access.IsLoopback(address) {
			return fmt.Errorf("the peer address %s is not on loopback: give all nodes one --secret-file, which weft secret makes", address)
		}
	}
	switch {
	case c.Lease < MinLease || c.Lease%time.Second != 0:
		return fmt.Errorf("the lease is a whole number of seconds, and at least %v", MinLease)
	case len(c.Name) > maxNameBytes || strings.ContainsFunc(c.Name, func(r rune) bool { return r > unicode.MaxASCII || r <= ' ' || r == 0x7f }):
		return fmt.Errorf("a node's name is up to %d ASCII letters, digits and signs", maxNameBytes)
	case c.CacheDir == "":
		return errors.New("a node needs a folder for its cache")
	}
	return nil
}

func (c *Config) transport() (t peer.Transport, err error) {
	t = peer.Transport{Credentials: insecure.NewCredentials(), Patience: c.Lease}
	if len(c.Secrets) > 0 {
		t.Credentials, err = peer.MutualTLS(c.Secrets...)
	}
	return t, err
}

// member describes the node, which listens for others at an address.
func (c *Config) member(listening net.Addr) member.Member {
	address := cmp.Or(c.AdvertisePeer, Reachable(listening))
	return member.Member{
		Name: cmp.Or(c.Name, address), Instance: rand.Text(), Host: hostname(), Peer: address, URL: c.URL,
		Threads: cmp.Or(c.Database.Threads, runtime.GOMAXPROCS(0)),
	}
}

// Reachable returns the address of a listener, with the machine's name if it listens on all interfaces.
func Reachable(listening net.Addr) string { return withHost(listening, hostname()) }

func withHost(listening net.Addr, ifAny string) string {
	host, port, _ := net.SplitHostPort(listening.String())
	if net.ParseIP(host).IsUnspecified() {
		host = ifAny
	}
	return net.JoinHostPort(host, port)
}

func hostname() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "localhost")
}

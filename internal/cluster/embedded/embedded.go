// Package embedded runs a one-member etcd inside the process, on loopback, for trials and tests.
package embedded

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync"

	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

// Options configure a [Server].
type Options struct {
	// Port is where clients connect. 0 takes any that is free.
	Port int
	// NoSync leaves out the waits for the disk, so a power cut loses data.
	NoSync bool
}

// Server is a running etcd.
type Server struct {
	etcd  *embed.Etcd
	close sync.Once
}

// Start returns a server that is ready for clients. It keeps its data in a folder, and takes up what is there.
func Start(dir string, opts Options) (*Server, error) {
	clients := []url.URL{{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", opts.Port)}}
	cfg := embed.NewConfig()
	cfg.Dir, cfg.UnsafeNoFsync = dir, opts.NoSync
	cfg.ListenClientUrls, cfg.AdvertiseClientUrls, cfg.ListenPeerUrls = clients, clients, nil
	cfg.EnableGRPCGateway = false
	cfg.AutoCompactionRetention = "5m" // Each commit is a revision.
	cfg.TickMs, cfg.ElectionMs = 10, 100
	cfg.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	etcd, err := embed.StartEtcd(cfg)
	if err == nil {
		select {
		case <-etcd.Server.ReadyNotify():
			return &Server{etcd: etcd}, nil
		case <-etcd.Server.StopNotify():
		case err = <-etcd.Err():
		}
		etcd.Close()
	}
	return nil, fmt.Errorf("cannot start etcd in %s: %w", dir, cmp.Or(err, errors.New("it stopped")))
}

// Port returns the port for clients.
func (s *Server) Port() int { return s.etcd.Clients[0].Addr().(*net.TCPAddr).Port }

// URL returns the address for clients.
func (s *Server) URL() string { return fmt.Sprintf("http://127.0.0.1:%d", s.Port()) }

// Close stops the server. A second call does nothing.
func (s *Server) Close() { s.close.Do(s.etcd.Close) }

package catalog

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/namespace"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// ConnectOptions say how to prove oneself to etcd.
type ConnectOptions struct {
	// TLS is used for https. If it is nil, the system's authorities are trusted.
	TLS                *tls.Config
	Username, Password string
}

// Connect returns a client that sees only the keys below the prefix of an address, which has the form
// http(s)://host:port[,host:port...][/prefix]. The default prefix is /weft. Without a password it does not wait for etcd.
func Connect(address string, opts ConnectOptions) (*clientv3.Client, error) {
	endpoints, prefix, err := ParseAddress(address)
	if err != nil {
		return nil, err
	}
	// By default gRPC waits up to two minutes between attempts to connect.
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, time.Second
	client, err := clientv3.New(clientv3.Config{
		Endpoints: endpoints, TLS: opts.TLS, Username: opts.Username, Password: opts.Password, Logger: zap.NewNop(),
		DialTimeout: 5 * time.Second, DialKeepAliveTime: 10 * time.Second /* gRPC's least */, DialKeepAliveTimeout: 2 * time.Second,
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 3 * time.Second})},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot connect to etcd: %w", err)
	}
	client.KV = namespace.NewKV(client.KV, prefix)
	client.Watcher = namespace.NewWatcher(client.Watcher, prefix)
	client.Lease = namespace.NewLease(client.Lease, prefix)
	return client, nil
}

// ParseAddress splits what [Connect] takes into a URL for each member of etcd, and the prefix of the keys. The
// scheme may be repeated for each member.
func ParseAddress(address string) (endpoints []string, prefix string, err error) {
	scheme := ""
	for member := range strings.SplitSeq(address, ",") {
		if !strings.Contains(member, "://") {
			member = scheme + "://" + member
		}
		u, err := url.Parse(member)
		if err == nil {
			_, _, err = net.SplitHostPort(u.Host)
		}
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Scheme != cmp.Or(scheme, u.Scheme) ||
			u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
			return nil, "", errAddress
		}
		path := strings.Trim(u.Path, "/")
		if path != "" && path != cmp.Or(prefix, path) {
			return nil, "", errAddress
		}
		scheme, prefix, endpoints = u.Scheme, cmp.Or(path, prefix), append(endpoints, u.Scheme+"://"+u.Host)
	}
	return endpoints, "/" + cmp.Or(prefix, "weft") + "/", nil
}

// errAddress does not repeat the address, which may hold a password.
var errAddress = errors.New("the address of etcd must look like http://host:2379 or https://host1:2379,host2:2379/prefix")

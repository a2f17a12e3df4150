package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/attach"
	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/cluster/replica"
	"github.com/weft/weft/internal/server/access"
)

// Services says where a cluster keeps its state.
type Services struct {
	// Etcd is like https://host:2379,host2:2379/prefix.
	Etcd string
	// EtcdTLS, if set, has the authorities of etcd's certificate, or a client certificate.
	EtcdTLS                *tls.Config
	EtcdUser, EtcdPassword string
	// Store is s3://bucket/prefix or file:///path.
	Store string
	// TrustNetwork lets etcd and S3 be called off loopback without TLS, and etcd without credentials.
	TrustNetwork bool
}

const orTrust = ", or give --trust-network if nobody else can reach the network"

// checkEtcd refuses an etcd that others on the network could overhear or write to.
func (s *Services) checkEtcd() error {
	endpoints, _, err := catalog.ParseAddress(s.Etcd)
	if err != nil {
		return err
	}
	for _, endpoint := range endpoints {
		switch scheme, host, _ := strings.Cut(endpoint, "://"); {
		case scheme != "https" && s.EtcdTLS != nil:
			return errors.New("etcd's certificates need an https:// URL")
		case s.TrustNetwork || access.IsLoopback(host):
		case scheme != "https":
			return fmt.Errorf("etcd at %s is not on loopback: use https://%s", host, orTrust)
		case s.EtcdUser == "" && (s.EtcdTLS == nil || len(s.EtcdTLS.Certificates) == 0):
			return fmt.Errorf("etcd at %s is not on loopback: give --etcd-cert or --etcd-user%s", host, orTrust)
		}
	}
	return nil
}

// checkStore refuses an S3 endpoint that would carry the data in the clear.
func (s *Services) checkStore() error {
	endpoint, err := url.Parse(objects.Endpoint())
	if err != nil || s.TrustNetwork || !strings.HasPrefix(strings.ToLower(s.Store), "s3:") {
		return nil // Opening the store reports a malformed endpoint.
	}
	if endpoint.Scheme != "https" && !access.IsLoopback(endpoint.Host) {
		return fmt.Errorf("S3 at %s is not on loopback: use https://%s", endpoint.Host, orTrust)
	}
	return nil
}

func (s *Services) connectEtcd(ctx context.Context) (*clientv3.Client, error) {
	if err := s.checkEtcd(); err != nil {
		return nil, err
	}
	client, err := catalog.Connect(s.Etcd, catalog.ConnectOptions{TLS: s.EtcdTLS, Username: s.EtcdUser, Password: s.EtcdPassword})
	if err != nil {
		return nil, err
	}
	if err := awaitConnection(ctx, client); err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

// awaitConnection says why there is none, as for a bad certificate. The client's own calls only time out.
func awaitConnection(ctx context.Context, client *clientv3.Client) error {
	ctx, cancel := context.WithTimeout(ctx, DefaultLease)
	defer cancel()
	for reason := "no answer"; ; time.Sleep(50 * time.Millisecond) {
		_, err := grpc_health_v1.NewHealthClient(client.ActiveConnection()).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
		switch status.Code(err) {
		case codes.Unavailable:
			reason = status.Convert(err).Message()
		case codes.DeadlineExceeded, codes.Canceled:
			return fmt.Errorf("cannot connect to etcd: %s", reason)
		default:
			return nil
		}
	}
}

// connect returns the start of a replica's configuration. Its client of etcd is the caller's to close.
func (s *Services) connect(ctx context.Context) (config replica.Config, err error) {
	if err := s.checkStore(); err != nil {
		return config, err
	}
	if config.Objects, err = objects.Open(s.Store); err != nil {
		return config, err
	}
	config.Etcd, err = s.connectEtcd(ctx)
	return config, err
}

// asVisitor runs f with the configuration of a replica whose cache is temporary.
func (s *Services) asVisitor(ctx context.Context, f func(replica.Config) error) error {
	config, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer config.Etcd.Close()
	if config.CacheDir, err = os.MkdirTemp("", "weft-cache-"); err != nil {
		return err
	}
	defer os.RemoveAll(config.CacheDir)
	return f(config)
}

// Use opens the cluster's database in this process for as long as f runs. Unless the options are read-only, it is
// the writer meanwhile, and the nodes only read.
func (s *Services) Use(ctx context.Context, opts *weft.Options, f func(*weft.DB) error) error {
	return s.asVisitor(ctx, func(config replica.Config) (err error) {
		config.Seize = !opts.ReadOnly
		r, err := replica.Open(ctx, config)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.Close()) }()
		db, err := attach.Open[*weft.DB](r.Store(), opts)
		if err != nil {
			return err
		}
		return errors.Join(f(db), db.Close())
	})
}

// Publish copies the database in a folder to the cluster, which must be empty unless replace is set.
func (s *Services) Publish(ctx context.Context, dir string, replace bool) error {
	return s.asVisitor(ctx, func(config replica.Config) error { return replica.Publish(ctx, config, dir, replace) })
}

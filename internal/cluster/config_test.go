package cluster

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"strings"
	"testing"
)

// The checks are called by themselves, so that no address here is ever dialled.
func TestUnsafeWaysOfRunningAreRefused(t *testing.T) {
	const remote, s3 = "https://a.example:2379", "s3://bucket"
	certified := &tls.Config{Certificates: make([]tls.Certificate, 1)}
	for i, c := range []struct {
		Config
		endpoint, want string
	}{
		{},
		{Config{Peer: "0.0.0.0:9998"}, "", "--secret-file"},
		{Config{Peer: ":9998"}, "", "--secret-file"},
		{Config{AdvertisePeer: "a.example:9998"}, "", "--secret-file"},
		{Config{Peer: "[::]:9998", Services: Services{TrustNetwork: true}}, "", "--secret-file"},
		{Config{Peer: ":9998", Secrets: []string{"one"}}, "", ""},
		{Config{Peer: "9998"}, "", "HOST:PORT"},
		{Config{Name: "a\nb"}, "", "name"},
		{Config{Lease: MinLease + 1}, "", "whole number"},
		{Config{Services: Services{Etcd: "http://a.example:2379"}}, "", "https"},
		{Config{Services: Services{Etcd: "http://127.0.0.1:2379,a.example:2379"}}, "", "https"},
		{Config{Services: Services{Etcd: "http://a.example:2379", TrustNetwork: true}}, "", ""},
		{Config{Services: Services{Etcd: remote}}, "", "--etcd-cert or --etcd-user"},
		{Config{Services: Services{Etcd: remote, EtcdTLS: &tls.Config{}}}, "", "--etcd-cert or --etcd-user"},
		{Config{Services: Services{Etcd: remote, EtcdTLS: certified}}, "", ""},
		{Config{Services: Services{Etcd: remote, EtcdUser: "weft"}}, "", ""},
		{Config{Services: Services{EtcdTLS: certified}}, "", "https"},
		{Config{Services: Services{Store: s3}}, "HTTP://s3.example:9000", "https"},
		{Config{Services: Services{Store: s3}}, "http://127.0.0.1:1@s3.example", "https"},
		{Config{Services: Services{Store: s3}}, "http://127.0.0.1:9000", ""},
		{Config{Services: Services{Store: s3}}, "https://s3.example", ""},
		{Config{Services: Services{Store: s3, TrustNetwork: true}}, "http://s3.example", ""},
		{Config{Services: Services{Store: "file:///srv"}}, "http://s3.example", ""},
	} {
		t.Setenv("AWS_ENDPOINT_URL_S3", c.endpoint)
		c.Peer, c.Etcd, c.Lease, c.CacheDir = cmp.Or(c.Peer, "localhost:9998"), cmp.Or(c.Etcd, "http://[::1]:2379"), cmp.Or(c.Lease, DefaultLease), "cache"
		if err := cmp.Or(c.check(), c.checkEtcd(), c.checkStore()); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
}

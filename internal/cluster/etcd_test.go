//go:build unix

package cluster_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/cluster/clustertest"
	"github.com/weft/weft/internal/testkit"
)

// selfSigned returns the files of a certificate for loopback, which is its own authority, and of its key.
func selfSigned(t *testing.T) (certFile, keyFile string, config *tls.Config) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"test"}}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	certPEM, keyPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	must(t, err)
	config = &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(pair.Leaf)
	return file(t, "cert.pem", string(certPEM)), file(t, "key.pem", string(keyPEM)), config
}

// TestInstalledEtcd runs on the system's etcd, which asks for a client certificate and a user who has just the prefix.
func TestInstalledEtcd(t *testing.T) {
	if testing.Short() {
		t.Skip("starting processes is not short")
	}
	program, err := exec.LookPath("etcd")
	testkit.Need(t, err, "install Debian's etcd-server")
	ctx := t.Context()
	certFile, keyFile, config := selfSigned(t)
	free := testkit.FreeAddresses(t, "127.0.0.1", 2)
	clients, peers := "https://"+free[0].String(), "http://"+free[1].String()
	etcd := exec.CommandContext(ctx, program, "--data-dir", t.TempDir(), "--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers, "--bcrypt-cost", "4",
		"--cert-file", certFile, "--key-file", keyFile, "--trusted-ca-file", certFile, "--client-cert-auth", "--unsafe-no-fsync")
	etcd.Env = []string{"ETCD_UNSUPPORTED_ARCH=arm64"}
	must(t, etcd.Start())
	t.Cleanup(func() { _ = etcd.Wait() })

	admin, err := catalog.Connect(clients, catalog.ConnectOptions{TLS: config})
	must(t, err)
	defer admin.Close()
	do := func(_ any, err error) { must(t, err) }
	for user, password := range map[string]string{"root": rand.Text(), "weft": "its password"} {
		do(admin.UserAdd(ctx, user, password))
		do(admin.RoleAdd(ctx, user))
		do(admin.UserGrantRole(ctx, user, user))
	}
	do(admin.RoleGrantPermission(ctx, "weft", "/books/", clientv3.GetPrefixRangeEnd("/books/"), clientv3.PermissionType(clientv3.PermReadWrite)))
	do(admin.AuthEnable(ctx))

	dir, questions := database(t, people(100)+emptyLedger, "", queries[0])
	c := clustertest.Start(t, clustertest.Config{Nodes: 3, DB: dir, Flags: slices.Concat(spread, []string{"--lease", "2s"}), Etcd: []string{
		"--etcd", clients + "/books", "--etcd-ca", certFile, "--etcd-cert", certFile, "--etcd-key", keyFile,
		"--etcd-user", "weft", "--etcd-password-file", file(t, "password", "\uFEFFits password\r\n"),
	}})
	otherAuthority, _, _ := selfSigned(t)
	misled := make(chan []byte, 1)
	go func() {
		out, _ := exec.CommandContext(ctx, c.Program, "info", "--etcd", clients, "--etcd-ca", otherAuthority, "--store", "file://"+filepath.Dir(certFile)).CombinedOutput()
		misled <- out
	}()
	defer func() { wantText(t, string(<-misled), "cannot connect to etcd", "certificate") }()
	entries := &ledger{t: t} // Any request may fail, since a stall of a busy machine may outlast a lease.
	for _, n := range c.Nodes {
		c.Await(func() error { return entries.add(ctx, n, "") })
	}
	c.Writer().Kill()
	for _, n := range c.Running() {
		c.Await(func() error { return entries.add(ctx, n, "") })
		c.Await(func() error { return entries.check(ctx, n) })
		c.Await(func() error { return questions[0].ask(ctx, t, n) })
	}
	c.AwaitMetric("weft_cluster_members", 2)
}

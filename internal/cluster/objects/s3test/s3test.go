// Package s3test runs SeaweedFS on loopback, as the S3 of a test.
package s3test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/weft/weft/internal/testkit"
)

const (
	accessKey = "weft-test"
	secretKey = "weft-test-secret"
	region    = "us-east-1"
)

// Server is a running S3 with one bucket.
type Server struct {
	Addr   string // host:port
	Bucket string
	Client *minio.Core
}

// Start returns a server that takes writes, and stops it when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	if testing.Short() {
		t.Skip("SeaweedFS takes 15 seconds to start")
	}
	weed, err := exec.LookPath("weed")
	testkit.Need(t, err, "put SeaweedFS on the PATH: micromamba create --prefix DIR --channel conda-forge seaweedfs")
	dir := t.TempDir()
	config, log := filepath.Join(dir, "s3.json"), filepath.Join(dir, "log")
	testkit.Must(t, os.WriteFile(config, fmt.Appendf(nil,
		`{"identities": [{"name": "test", "actions": ["Admin"], "credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, accessKey, secretKey), 0o600))
	output, err := os.Create(log)
	testkit.Must(t, err)
	defer output.Close()

	parts := []string{"s3", "filer", "master", "volume"}
	free := testkit.FreeAddresses(t, "127.0.0.1", 2*len(parts))
	cmd := exec.Command(weed, "server", "-dir="+dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=4096", "-volume.max=64", "-volume.minFreeSpace=0", "-volume.preStopSeconds=0",
		"-s3", "-s3.config="+config, "-s3.port.iceberg=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock")
	for i, part := range parts {
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s.port=%d", part, free[2*i].Port), fmt.Sprintf("-%s.port.grpc=%d", part, free[2*i+1].Port))
	}
	cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir}
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		for i, part := range parts { // It has no setting for where these go.
			_ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, free[2*i+1].Port))
		}
		if said, _ := os.ReadFile(log); t.Failed() {
			t.Logf("the end of SeaweedFS's log:\n%s", said[max(len(said)-4000, 0):])
		}
	})

	s := &Server{Addr: free[0].String(), Bucket: "weft"}
	s.Client, err = minio.NewCore(s.Addr, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: region, MaxRetries: 1})
	testkit.Must(t, err)
	// The first write makes a volume, and the second then waits out the master's 15 seconds of warming up.
	for start, written := time.Now(), 0; written < 2; time.Sleep(100 * time.Millisecond) {
		_ = s.Client.MakeBucket(t.Context(), s.Bucket, minio.MakeBucketOptions{})
		if _, err = s.Client.Client.PutObject(t.Context(), s.Bucket, "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{}); err == nil {
			written++
		} else if time.Since(start) > time.Minute {
			t.Fatalf("SeaweedFS did not start: %v", err)
		}
	}
	return s
}

// Env returns the environment in which s3:// addresses lead to the server, by way of a host:port.
func (s *Server) Env(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL_S3=http://" + endpoint, "AWS_REGION=" + region,
		"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey, "AWS_SESSION_TOKEN=", "WEFT_S3_ROLE=",
	}
}

// Setenv gives the test's own process that environment.
func (s *Server) Setenv(t testing.TB, endpoint string) {
	for _, variable := range s.Env(endpoint) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

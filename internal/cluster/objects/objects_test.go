package objects

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/internal/cluster/objects/s3test"
	"github.com/weft/weft/internal/testkit"
)

var must = testkit.Must

func TestAddresses(t *testing.T) {
	(&s3test.Server{}).Setenv(t, "127.0.0.1:1")
	dir := t.TempDir()
	for address, want := range map[string]string{
		"s3://bucket": "s3://bucket", "s3://bucket/": "s3://bucket", "s3://bucket/a/b/": "s3://bucket/a/b",
		FolderURL(dir) + "/a%20b/../c%20d/": FolderURL(dir) + "/c%20d",
		"":                                  "", "/folder": "", "file://relative/folder": "", "file:relative": "", "s3:///prefix": "", "s3://key:secret@bucket": "", "gs://bucket": "",
	} {
		if b, err := Open(address); want == "" && !errors.Is(err, errAddress) || want != "" && (err != nil || b.URL() != want) {
			t.Errorf("%q gave %v, %v, want %q", address, b, err, want)
		}
	}
}

func TestFolder(t *testing.T) {
	b, err := Open(FolderURL(t.TempDir()))
	must(t, err)
	testBucket(t, b, 10, func(name string) { must(t, os.WriteFile(b.(folder).path(name+uploadMark+"X"), nil, 0o600)) })
}

func TestHangingFolder(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	if _, err := bounded(t.Context(), time.Millisecond, func() (any, error) { <-release; return nil, nil }); err == nil {
		t.Error("a call that hangs did not fail")
	}
}

func TestS3(t *testing.T) {
	server := s3test.Start(t)
	server.Setenv(t, server.Addr)
	b, err := Open("s3://" + server.Bucket + "/a/prefix")
	must(t, err)
	testBucket(t, b, pageSize+5, func(name string) {
		_, err := server.Client.NewMultipartUpload(t.Context(), server.Bucket, "a/prefix/"+name, minio.PutObjectOptions{})
		must(t, err)
	})
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	refused, err := Open(b.URL())
	must(t, err)
	if _, err := refused.Get(t.Context(), "other"); codeOf(err) != minio.SignatureDoesNotMatch {
		t.Errorf("a wrong key gave %v", err)
	}
}

func testBucket(t *testing.T, b Bucket, listed int, startUpload func(name string)) {
	ctx := t.Context()
	content := make([]byte, 17<<20) // S3 takes it in two parts.
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	must(t, b.Put(ctx, "other", bytes.NewReader(content), int64(len(content))))
	whole, err := b.Get(ctx, "other")
	must(t, err)
	size, err := b.Size(ctx, "other")
	must(t, err)
	part := make([]byte, 1000)
	must(t, b.ReadAt(ctx, "other", part, 16<<20-500))
	if size != int64(len(content)) || !bytes.Equal(whole, content) || !bytes.Equal(part, content[16<<20-500:][:1000]) {
		t.Error("the object is not what was put")
	}
	if b.ReadAt(ctx, "other", part, size-1) == nil {
		t.Error("a read past the end did not fail")
	}
	_, getErr := b.Get(ctx, "missing")
	_, sizeErr := b.Size(ctx, "missing")
	for _, err := range []error{getErr, sizeErr, b.ReadAt(ctx, "missing", part, 0)} {
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a missing object gave %v", err)
		}
	}

	var want []string
	var puts errgroup.Group
	puts.SetLimit(8)
	for i := range listed {
		name := fmt.Sprintf("own-%04d", i)
		want = append(want, name)
		puts.Go(func() error { return b.Put(ctx, name, strings.NewReader(name), int64(len(name))) })
	}
	must(t, puts.Wait())
	startUpload("own-unfinished")
	all, err := b.List(ctx, "own-")
	must(t, err)
	var got []string
	for _, o := range all {
		if got = append(got, o.Name); o.Upload != "" != (o.Name == "own-unfinished") {
			t.Errorf("%+v is listed", o)
		}
	}
	if !slices.Equal(got, append(want, "own-unfinished")) {
		t.Errorf("%d objects are listed, want %d", len(got), listed+1)
	}
	must(t, errors.Join(b.Remove(ctx, all), b.Remove(ctx, []Object{all[0], all[len(all)-1]})))
	if left, err := b.List(ctx, ""); err != nil || !slices.Equal(left, []Object{{Name: "other"}}) {
		t.Errorf("%v is left: %v", left, err)
	}
}

func TestS3Retries(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	busy := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
	send := func(body string, length int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			w.Header().Set("Content-Length", fmt.Sprint(length))
			_, _ = w.Write([]byte(body))
		}
	}
	for _, c := range []struct {
		name    string
		answers []http.HandlerFunc
		want    string
	}{
		{"silent once", []http.HandlerFunc{hang, send("abcd", 4)}, ""},
		{"busy", []http.HandlerFunc{busy, busy, send("abcd", 4)}, ""},
		{"cut short", []http.HandlerFunc{send("ab", 4), send("abcd", 4)}, ""},
		{"silent", []http.HandlerFunc{hang}, "no answer"},
		{"no ranges", []http.HandlerFunc{send("the whole object", 16)}, "16 bytes came"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var requests atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				c.answers[min(int(requests.Add(1)), len(c.answers))-1](w, r)
			}))
			defer server.Close()
			(&s3test.Server{}).Setenv(t, server.Listener.Addr().String())
			b, err := Open("s3://bucket")
			if must(t, err); c.name == "silent" { // No answer has to beat this limit.
				b.(*s3).stall = 10 * time.Millisecond
			}
			got := make([]byte, 4)
			err = b.ReadAt(t.Context(), "name", got, 8)
			if c.want == "" && (err != nil || string(got) != "abcd") || c.want != "" && !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %q, %v, want the error %q", got, err, c.want)
			}
		})
	}
}

// Package objects reads and writes the objects of a cluster, in S3 or in a folder that all its nodes see.
//
// It asks little of either: an object is whole or missing, and can be read once it is written. Nothing relies on
// conditional writes, or on a listing being up to date.
package objects

import (
	"context"
	"errors"
	"io"
	"net/url"
	"path/filepath"
	"strings"
)

// Bucket is a flat set of objects. It is safe for concurrent use. A missing object is an error that wraps
// [fs.ErrNotExist].
type Bucket interface {
	// URL returns the bucket's address in a standard form.
	URL() string
	// Put stores an object durably. After an error it may yet appear, whole.
	Put(ctx context.Context, name string, content io.ReaderAt, size int64) error
	Get(ctx context.Context, name string) ([]byte, error)
	Size(ctx context.Context, name string) (int64, error)
	// ReadAt fills p from an object. After an error, p may yet be written to.
	ReadAt(ctx context.Context, name string, p []byte, offset int64) error
	// List returns the objects, and the unfinished uploads, whose names have a prefix.
	List(ctx context.Context, prefix string) ([]Object, error)
	// Remove does not mind what is gone already.
	Remove(ctx context.Context, objects []Object) error
}

// Object is an entry of a listing.
type Object struct {
	Name string
	// Upload, unless empty, identifies an unfinished upload under that name.
	Upload string
}

// errAddress does not repeat the address, which may hold a secret.
var errAddress = errors.New("the store must look like s3://bucket/prefix or file:///folder")

// Open returns the bucket at s3://bucket/prefix or file:///folder. It creates a folder, and sends no request.
func Open(address string) (Bucket, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return nil, errAddress
	case u.Scheme == "s3" && u.Host != "":
		return openS3(u.Host, strings.Trim(u.Path, "/"))
	case u.Scheme == "file" && u.Host == "" && u.Path != "":
		path := filepath.FromSlash(u.Path)
		if filepath.VolumeName(path[1:]) != "" {
			path = path[1:]
		}
		return openFolder(filepath.Clean(path))
	}
	return nil, errAddress
}

// FolderURL returns the address of the folder at an absolute path.
func FolderURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

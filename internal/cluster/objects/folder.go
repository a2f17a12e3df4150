package objects

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/weft/weft/internal/vfs"
)

// folder keeps each object as a file, which it writes under another name first.
type folder struct {
	disk vfs.OS
	dir  string
}

// uploadMark stands between the name of an unfinished file and its random ending.
const uploadMark = ".upload-"

func openFolder(dir string) (Bucket, error) {
	f := folder{dir: dir}
	if err := f.disk.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("cannot create the store: %w", err)
	}
	return f, nil
}

func (f folder) URL() string { return FolderURL(f.dir) }

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

// folderPatience is how long a call to the file system may take, besides the time to write.
const folderPatience = 20 * time.Second

// bounded stops waiting for a call that hangs, as those to a network's file system do while its server is away.
func bounded[T any](ctx context.Context, limit time.Duration, call func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-time.After(limit):
		return none, fmt.Errorf("the store's folder gave no answer for %v", limit)
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func (f folder) Put(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	_, err := bounded(ctx, folderPatience+writeTime(size), func() (any, error) { return nil, f.put(ctx, name, content, size) })
	return err
}

func (f folder) put(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	draft := f.path(name + uploadMark + rand.Text())
	file, err := f.disk.Create(draft)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, io.NewSectionReader(content, 0, size), size)
	if err = errors.Join(err, file.Sync(), file.Close(), ctx.Err()); err == nil {
		err = f.disk.Rename(draft, f.path(name))
	}
	if err != nil {
		_ = f.disk.Remove(draft)
		return err
	}
	return f.disk.SyncDir(f.dir)
}

func (f folder) Get(ctx context.Context, name string) ([]byte, error) {
	return bounded(ctx, folderPatience, func() ([]byte, error) { return f.disk.ReadFile(f.path(name)) })
}

func (f folder) Size(ctx context.Context, name string) (int64, error) {
	info, err := bounded(ctx, folderPatience, func() (fs.FileInfo, error) { return os.Stat(f.path(name)) })
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f folder) ReadAt(ctx context.Context, name string, p []byte, offset int64) error {
	_, err := bounded(ctx, folderPatience, func() (int, error) {
		file, err := os.Open(f.path(name))
		if err != nil {
			return 0, err
		}
		defer file.Close()
		return io.ReadFull(io.NewSectionReader(file, offset, int64(len(p))), p)
	})
	return err
}

func (f folder) List(ctx context.Context, prefix string) (objects []Object, err error) {
	names, err := bounded(ctx, folderPatience, func() ([]string, error) { return f.disk.List(f.dir) })
	for _, name := range names {
		if strings.HasPrefix(name, prefix) {
			name, upload, _ := strings.Cut(name, uploadMark)
			objects = append(objects, Object{name, upload})
		}
	}
	return objects, err
}

func (f folder) Remove(ctx context.Context, objects []Object) error {
	for _, o := range objects {
		if o.Upload != "" {
			o.Name += uploadMark + o.Upload
		}
		_, err := bounded(ctx, folderPatience, func() (any, error) { return nil, f.disk.Remove(f.path(o.Name)) })
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

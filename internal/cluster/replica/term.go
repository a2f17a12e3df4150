package replica

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/vfs"
)

// term is the replica's time as the writer, and a [store.Term]. Any failed upload ends it: the object may yet appear,
// so its name is spent, and another node may reach the store better.
type term struct {
	*catalog.Term
	replica    *Replica
	start      store.Version
	leadership *store.Leadership
	ctx        context.Context
	cancel     func()
	uploads    chan struct{} // has a token for each file that is being uploaded

	mu sync.Mutex
	// held has the objects that may yet be published. One is here from before its upload until after that is settled.
	held    map[string]bool
	garbage bool // there may be some
}

const parallelUploads = 4

func newTerm(r *Replica, held *catalog.Term) *term {
	t := &term{Term: held, replica: r, start: held.Head(), uploads: make(chan struct{}, parallelUploads), held: make(map[string]bool), garbage: true}
	ctx, cancel := context.WithCancel(held.Context())
	stop := context.AfterFunc(r.open, cancel)
	t.ctx, t.cancel = ctx, func() { stop(); cancel() }
	return t
}

func (t *term) end() {
	t.leadership.End()
	t.cancel()
}

func (t *term) active() bool {
	select {
	case <-t.leadership.Ended():
		return false
	default:
		return t.ctx.Err() == nil
	}
}

func (t *term) Start() (store.Version, uint64) { return t.start, t.ID }

func (t *term) upload(object string, content io.ReaderAt, size int64) error {
	t.mu.Lock()
	t.held[object] = true
	t.mu.Unlock()
	err := t.ctx.Err()
	if err == nil {
		err = t.replica.config.Objects.Put(t.ctx, object, content, size)
	}
	switch {
	case t.ctx.Err() != nil:
		return store.ErrNotWriter
	case err != nil:
		t.replica.config.Logger.Warn("the writer cannot upload, and steps down", "error", err)
		t.cancel()
		return fmt.Errorf("%w: %s", store.ErrUnavailable, err.Error())
	}
	return nil
}

func (t *term) uploadBytes(object string, content []byte) error {
	return t.upload(object, bytes.NewReader(content), int64(len(content)))
}

func (t *term) release(objects ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, object := range objects {
		delete(t.held, object)
	}
}

// Create writes the file to the local disk first, so that a failed request can be repeated.
func (t *term) Create(name string) (*blob.Writer, error) {
	w, err := blob.Scratch(vfs.OS{}, t.replica.scratch).Create(name)
	if err != nil {
		return nil, err
	}
	w.Then(func() error {
		t.uploads <- struct{}{}
		defer func() { <-t.uploads }()
		path := filepath.Join(t.replica.scratch, name)
		defer os.Remove(path)
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		return t.upload(t.replica.names.file(name), file, info.Size())
	})
	return w, nil
}

func (t *term) Remove(name string) error {
	object := t.replica.names.file(name)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.garbage = t.garbage || t.held[object]
	delete(t.held, object)
	return nil
}

func (t *term) Append(v store.Version, entry []byte) error {
	object := t.replica.names.entry(t.ID, v)
	err := t.uploadBytes(object, entry)
	if err == nil {
		err = t.Term.Append()
	}
	if err != nil {
		return err
	}
	if t.release(object); v.Commit == lastOfBundle(v.Commit) {
		t.replica.running.Go(func() { t.writeBundle(v) })
	}
	return nil
}

func (t *term) Replace(v store.Version, manifest, entry []byte) (unpin func(), err error) {
	n := t.replica.names
	own, first := n.manifest(t.ID, v.Generation), n.entry(t.ID, v)
	files, err := n.listed(own, manifest)
	if err == nil {
		err = t.uploadBytes(own, manifest)
	}
	if err == nil {
		err = t.uploadBytes(first, entry)
	}
	if err == nil {
		unpin, err = t.Term.Replace()
	}
	if err == nil {
		t.release(append(files, own, first)...)
	}
	return unpin, err
}

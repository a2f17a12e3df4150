package bulk

import (
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/internal/blob"
)

// fileSet keeps track of the files that a load creates, so that it can remove them. It is safe for concurrent use.
type fileSet struct {
	fs         blob.FS
	prefix     string // of the names that it chooses
	background errgroup.Group

	mu    sync.Mutex
	files []*file
}

// file is written, then perhaps opened and read, then perhaps removed.
type file struct {
	fs     blob.FS
	name   string
	writer *blob.Writer
	*blob.File
}

// create starts a file. An empty name stands for any that is free.
func (s *fileSet) create(name string) (*file, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if name == "" {
		name = s.prefix + strconv.Itoa(len(s.files))
	}
	writer, err := s.fs.Create(name)
	if err != nil {
		return nil, err
	}
	f := &file{fs: s.fs, name: name, writer: writer}
	s.files = append(s.files, f)
	return f, nil
}

// store writes a whole file and opens it.
func (s *fileSet) store(content []byte) (*file, error) {
	f, err := s.create("")
	if err != nil {
		return nil, err
	}
	_, _ = f.writer.Write(content) // The blob keeps its error for Close.
	return f, f.open(f.writer.Close)
}

// closeLater closes a file's writer in the background, so that no thread waits for the disk.
func (s *fileSet) closeLater(closeWriter func() error) { s.background.Go(closeWriter) }

// removeLater removes files in the background.
func (s *fileSet) removeLater(files ...*file) {
	s.background.Go(func() error {
		for _, f := range files {
			f.remove()
		}
		return nil
	})
}

// wait returns once the work in the background is done.
func (s *fileSet) wait() error { return s.background.Wait() }

func (s *fileSet) removeAll() {
	_ = s.wait()
	for _, f := range s.files {
		f.remove()
	}
}

// open closes the file's writer, by way of whatever wraps it, and opens the file.
func (f *file) open(closeWriter func() error) (err error) {
	if err = closeWriter(); err == nil {
		f.File, err = f.fs.Open(f.name)
	}
	return err
}

// remove does its best. What it leaves is removed when the database is next opened for writing.
func (f *file) remove() {
	if f.writer == nil {
		return
	}
	f.writer.Discard()
	if f.File != nil {
		_ = f.Close()
	}
	_ = f.fs.Remove(f.name)
	f.writer = nil
}

// FileName returns the name of a part's ith file.
func FileName(prefix, part string, i int) string { return prefix + part + "-" + strconv.Itoa(i) }

// outputNames names the n files of a part, and records them in the result.
func (l *Loader) outputNames(part string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = FileName(l.Prefix, part, i)
	}
	l.files[part] = names
	return names
}

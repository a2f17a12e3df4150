package store

import (
	"context"
	"encoding/binary"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/text"
)

// The catalog is one file with the ID of each named graph, in order: 8 bytes each, little-endian.
const (
	catalogPart           = "graphs"
	catalogKind blob.Kind = "graphs"
)

// generation is the open files that one rewrite made, and the terms of the changes on them.
type generation struct {
	*generationFiles
	adder      dict.Adder
	recentText text.Recent
	inherited  int64 // the work that opening the database replayed on it
}

// generationFiles is what the forks of a generation share.
type generationFiles struct {
	refs     refCount
	obsolete atomic.Bool // the last reference removes the files
	fs       blob.FS
	names    map[string][]string
	files    map[string][]*blob.File

	dict   *dict.Dict
	tables [tableCount]*index.Table
	graphs func() []batch.ID
	rules  []RuleFile // that the entailed tables follow from

	unsorted int // how many added terms it has from the start
	text     textIndex

	// These are set in a shared database.
	serial uint64 // the highest in the names of its files, or more
	unpin  func()
}

// filesAtOnce is how many files are opened or copied in parallel, since each mostly waits for the network or the disk.
const filesAtOnce = 32

// openGeneration returns a generation with one reference.
func openGeneration(fs blob.FS, names map[string][]string) (*generation, error) {
	g := &generation{generationFiles: &generationFiles{fs: fs, names: names, files: make(map[string][]*blob.File, len(names))}}
	g.refs.Store(1)
	g.graphs = batch.Lazy(g.readCatalog)
	if err := g.open(); err != nil {
		g.release()
		return nil, err
	}
	return g, nil
}

func (g *generation) open() (err error) {
	opening, failed := errgroup.WithContext(context.Background())
	opening.SetLimit(filesAtOnce)
	for part, names := range g.names {
		files := make([]*blob.File, len(names))
		g.files[part] = files
		for i, name := range names {
			opening.Go(func() (err error) {
				if failed.Err() == nil {
					files[i], err = g.fs.Open(name)
				}
				return err
			})
		}
	}
	if err := opening.Wait(); err != nil {
		return err
	}
	for order := range tableCount {
		if g.tables[order], err = index.Open(g.files[order.part()]...); err != nil {
			return err
		}
	}
	for _, file := range g.files[catalogPart] {
		if err := file.CheckKind(catalogKind); err != nil {
			return err
		}
	}
	if g.dict, err = dict.Open(g.files[bulk.DictPart]...); err != nil {
		return err
	}
	return batch.Guard(g.readUnsorted)
}

func (g *generation) release() {
	if !g.refs.release() {
		return
	}
	g.closeText()
	for _, files := range g.files {
		for _, file := range files {
			if file != nil {
				_ = file.Close()
			}
		}
	}
	if g.unpin != nil {
		g.unpin()
	}
	if g.obsolete.Load() {
		removeFiles(g.fs, g.names)
	}
}

// removeFiles does its best. What it leaves is removed when the database is next opened for writing.
func removeFiles(fs blob.FS, parts map[string][]string) {
	for _, names := range parts {
		for _, name := range names {
			_ = fs.Remove(name)
		}
	}
}

func (g *generation) graphCount() (count int64) {
	for _, file := range g.files[catalogPart] {
		count += file.Len() / 8
	}
	return count
}

func (g *generation) readCatalog() []batch.ID {
	graphs := make([]batch.ID, 0, g.graphCount())
	for _, file := range g.files[catalogPart] {
		for data := file.Bytes(0, file.Len()); len(data) >= 8; data = data[8:] {
			graphs = append(graphs, batch.ID(binary.LittleEndian.Uint64(data)))
		}
	}
	return graphs
}

func writeCatalog(fs blob.FS, name string, graphs []batch.ID) error {
	data := make([]byte, 0, 8*len(graphs))
	for _, id := range graphs {
		data = binary.LittleEndian.AppendUint64(data, uint64(id))
	}
	return writeFile(fs, name, catalogKind, data)
}

func writeFile(fs blob.FS, name string, kind blob.Kind, data []byte) error {
	w, err := fs.Create(name)
	if err != nil {
		return err
	}
	w.SetKind(kind)
	_, _ = w.Write(data) // The blob keeps its error for Close.
	return w.Close()
}

// copyParts copies the files of some parts, and returns the names of the copies, also after a failure.
func (g *generation) copyParts(ctx context.Context, parts []string, dest blob.FS, prefix string) (map[string][]string, error) {
	names := make(map[string][]string)
	copies, ctx := errgroup.WithContext(ctx)
	copies.SetLimit(filesAtOnce)
	for _, part := range parts {
		for i, file := range g.files[part] {
			name := bulk.FileName(prefix, part, i)
			names[part] = append(names[part], name)
			copies.Go(func() error { return copyFile(ctx, file, dest, name) })
		}
	}
	return names, copies.Wait()
}

func copyFile(ctx context.Context, file *blob.File, dest blob.FS, name string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w, err := dest.Create(name)
	if err != nil {
		return err
	}
	return file.CopyTo(w)
}

// refCount counts the references to something that cannot come back once the last is gone.
type refCount struct{ atomic.Int64 }

// tryRetain adds a reference, unless the last is gone.
func (r *refCount) tryRetain() bool {
	for n := r.Load(); n > 0; n = r.Load() {
		if r.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// release drops a reference, and reports whether it was the last.
func (r *refCount) release() bool { return r.Add(-1) == 0 }

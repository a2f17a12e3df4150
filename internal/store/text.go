package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/text"
)

// savedLiterals is the fewest literals whose text index is kept in a file. Fewer take milliseconds to index.
const savedLiterals = 10_000

// textIndex is the words of a generation's literals. Nothing is done about it until somebody searches.
//
// Its file follows from the dictionary alone, so no manifest lists it, and any process that needs it may write
// it: under a name of its own, which it then changes to the one that all look for.
type textIndex struct {
	mu    sync.Mutex
	build *textBuild // the latest attempt
	// damaged is an attempt whose file turned out to be so. Searches may still be reading it.
	damaged *textBuild
}

// textBuild opens or writes a text index. It does not end with the query that started it, or a time limit on
// queries could keep a large index from ever being finished.
type textBuild struct {
	cancel context.CancelFunc
	done   chan struct{} // closed when the fields below are set

	index *text.Index
	file  *blob.File // nil if the index is on the heap
	err   error
}

// textFileName returns the name for the text index of a generation's files, if they have a dictionary.
func textFileName(files map[string][]string) string {
	if len(files[bulk.DictPart]) == 0 {
		return ""
	}
	prefix, _, _ := strings.Cut(files[bulk.DictPart][0], bulk.DictPart)
	return prefix + "text-0"
}

// textFolder returns where the index's file goes, or nil. In a cluster that is each node's own folder, which has no
// dictionary, so tidying removes the file as soon as it is mapped.
func (g *generation) textFolder() *folder {
	if fs, onDisk := g.fs.(interface{ textFolder() *folder }); onDisk {
		return fs.textFolder()
	}
	return nil
}

// textLabel tells the dictionary from that of another database that was once in the same folder.
func (g *generation) textLabel() uint64 {
	const sampleBytes = 1 << 16
	hash := xxh3.New()
	for _, file := range g.files[bulk.DictPart] {
		n := min(file.Len(), sampleBytes)
		_, _ = fmt.Fprint(hash, file.Len())
		_, _ = hash.Write(file.Bytes(file.Len()-n, n))
	}
	return hash.Sum64()
}

// storedText returns the index of the dictionary's literals.
func (g *generation) storedText(ctx context.Context) (*text.Index, error) {
	g.text.mu.Lock()
	b := g.text.build
	if b == nil || b.failed() {
		b = g.startText(g.text.damaged == nil)
		g.text.build = b
	}
	g.text.mu.Unlock()
	select {
	case <-b.done:
		return b.index, b.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (b *textBuild) failed() bool {
	select {
	case <-b.done:
		return b.err != nil
	default:
		return false
	}
}

// distrustText reports whether an error is damage to the text file, and then has the index built again, once.
func (g *generation) distrustText(err error) bool {
	damage, ok := errors.AsType[*blob.CorruptError](err)
	if !ok || filepath.Base(damage.Name) != textFileName(g.names) {
		return false
	}
	g.text.mu.Lock()
	defer g.text.mu.Unlock()
	if g.text.damaged == nil {
		g.text.damaged, g.text.build = g.text.build, nil
	}
	return true
}

func (g *generation) startText(reuseFile bool) *textBuild {
	ctx, cancel := context.WithCancel(context.Background())
	b := &textBuild{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(b.done)
		defer cancel()
		b.err = batch.Guard(func() (err error) {
			terms, ids := dict.NewTerms(g.dict, dict.Added{}, nil), text.Literals(g.dict)
			if f := g.textFolder(); f != nil && ids.Hi-ids.Lo >= savedLiterals {
				if reuseFile && b.open(g) == nil {
					return nil
				}
				// After a failure, another process may have been quicker.
				if (g.saveText(ctx, f, terms, ids) == nil || reuseFile) && b.open(g) == nil {
					g.tidyText(f)
					return nil
				}
			}
			// The folder may be full, or not ours to write to.
			b.index, err = text.InMemory(ctx, terms, ids)
			return err
		})
	}()
	return b
}

func (b *textBuild) open(g *generation) error {
	label := g.textLabel()
	file, err := g.textFolder().Open(textFileName(g.names))
	if err != nil {
		return err
	}
	if b.index, err = text.Open(file); err == nil && b.index.Label != label {
		err = file.Corrupt(0, "it is of another dictionary")
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	b.file = file
	return nil
}

func (g *generation) saveText(ctx context.Context, f *folder, terms *dict.Terms, ids batch.Range) error {
	name, label := textFileName(g.names), g.textLabel()
	draft := name + strconv.FormatUint(rand.Uint64(), 10)
	w, err := f.Create(draft)
	if err == nil {
		err = text.Write(ctx, w, terms, ids, label)
	}
	if err != nil {
		return err
	}
	if err = f.disk.Rename(f.path(draft), f.path(name)); err != nil {
		_ = f.FS.Remove(draft)
	}
	return err
}

// tidyText removes what would otherwise wait for the next writer to open the database, which may be never: the
// drafts of readers that were killed, and the index itself if a merge has replaced its dictionary meanwhile.
func (g *generation) tidyText(f *folder) {
	names, _ := f.disk.List(f.dir)
	own, replaced := textFileName(g.names), !slices.Contains(names, g.names[bulk.DictPart][0])
	for _, name := range names {
		if strings.HasPrefix(name, own) && dataFileName.MatchString(name) && (name != own || replaced) {
			_ = f.FS.Remove(name)
		}
	}
}

// closeText is part of releasing the last reference, before the dictionary is closed.
func (g *generation) closeText() {
	for _, b := range []*textBuild{g.text.build, g.text.damaged} {
		if b == nil {
			continue
		}
		b.cancel()
		if <-b.done; b.file != nil {
			_ = b.file.Close()
		}
	}
	if g.obsolete.Load() && g.hasTextFile() {
		_ = g.fs.Remove(textFileName(g.names))
	}
}

func (g *generation) hasTextFile() bool {
	f := g.textFolder()
	if f == nil || len(g.names[bulk.DictPart]) == 0 {
		return false
	}
	_, err := f.disk.IsDir(f.path(textFileName(g.names)))
	return err == nil
}

// inheritText builds a generation's text index if the one before it has one, so that no search waits after a
// merge. If that fails, the next search tries again.
func (g *generation) inheritText(ctx context.Context, previous *generation) {
	previous.text.mu.Lock()
	searched := previous.text.build != nil
	previous.text.mu.Unlock()
	if g.textFolder() == previous.textFolder() && (searched || previous.hasTextFile()) {
		_, _ = g.storedText(ctx)
	}
}

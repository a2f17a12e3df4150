package replica

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/store"
)

// A bundle is a copy of consecutive entries of the log, so that a node that is far behind needs few requests. It is a
// heading with the format version, and each entry after its length as a uvarint. Nothing depends on there being one.
const (
	bundleEntries = store.EntriesAtOnce
	// fewEntries are fetched one by one even if they have a bundle.
	fewEntries = entryFetches
)

var bundleHeading = binary.LittleEndian.AppendUint64([]byte("weft bun"), blob.Version)

// lastOfBundle returns the last commit of the bundle that a commit belongs in. Commit 0 is in none.
func lastOfBundle(commit uint64) uint64 {
	return (commit + bundleEntries - 1) / bundleEntries * bundleEntries
}

// bundle returns the name of the bundle that ends with a version. The term that published that writes it.
func (n names) bundle(term uint64, last store.Version) string {
	return fmt.Sprintf("%s%d-bundle-%d-%d", n, term, last.Generation, last.Commit)
}

// writeBundle does its best.
func (t *term) writeBundle(last store.Version) {
	r := t.replica
	g, err := r.generationWith(t.ctx, last)
	if err != nil {
		return
	}
	entries, err := r.fetchEntries(t.ctx, g, last.Commit+1-bundleEntries, last.Commit)
	if err != nil {
		return
	}
	content := bytes.Clone(bundleHeading)
	for _, entry := range entries {
		content = append(binary.AppendUvarint(content, uint64(len(entry))), entry...)
	}
	_ = r.config.Objects.Put(t.ctx, r.names.bundle(t.ID, last), bytes.NewReader(content), int64(len(content)))
}

// readBundle returns the entries from one commit to another if a bundle has them, and otherwise nil.
func (r *Replica) readBundle(ctx context.Context, g catalog.Generation, from, to uint64) [][]byte {
	last := store.Version{Generation: g.Number, Commit: lastOfBundle(from)}
	term := g.TermOf(last.Commit)
	if term == 0 || to > last.Commit || to-from < fewEntries {
		return nil
	}
	content, _ := r.config.Objects.Get(ctx, r.names.bundle(term, last))
	if entries := splitBundle(content); len(entries) == bundleEntries {
		return entries[(from-1)%bundleEntries:][:to-from+1]
	}
	return nil
}

// splitBundle returns the entries up to the first that is not whole and sound.
func splitBundle(content []byte) (entries [][]byte) {
	for rest, ok := bytes.CutPrefix(content, bundleHeading); ok; {
		length, n := binary.Uvarint(rest)
		if ok = n > 0 && length <= uint64(len(rest)-n) && store.IsEntry(rest[n:][:length]); ok {
			entries, rest = append(entries, rest[n:][:length]), rest[n:][length:]
		}
	}
	return entries
}

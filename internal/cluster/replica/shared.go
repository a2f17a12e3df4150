package replica

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/cluster/cache"
	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/store"
)

// shared is the replica as a [store.Shared].
type shared struct{ *Replica }

// entryFetches is how many entries of the log are fetched in parallel.
const entryFetches = 16

func (s shared) Head(ctx context.Context) (store.Version, error) {
	view, err := s.catalog.View(ctx)
	if err != nil {
		return store.Version{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.head.Version().Before(view.Head.Version()) {
		s.head = view.Head
	}
	return view.Head.Version(), nil
}

func (s shared) Pin(ctx context.Context, number uint64) (manifest []byte, unpin func(), err error) {
	g, unpin, err := s.catalog.Pin(ctx, number)
	if err != nil || number == 0 {
		return nil, unpin, err
	}
	if manifest, err = s.get(ctx, s.names.manifest(g.TermOf(0), number)); err != nil {
		unpin()
		return nil, nil, err
	}
	return manifest, unpin, nil
}

func (s shared) Entries(ctx context.Context, from uint64, to store.Version) ([][]byte, error) {
	g, err := s.generationWith(ctx, to)
	if err != nil {
		return nil, err
	}
	if entries := s.readBundle(ctx, g, from, to.Commit); entries != nil {
		return entries, nil
	}
	return s.fetchEntries(ctx, g, from, to.Commit)
}

func (r *Replica) fetchEntries(ctx context.Context, g catalog.Generation, from, to uint64) ([][]byte, error) {
	entries := make([][]byte, to-from+1)
	fetches, ctx := errgroup.WithContext(ctx)
	fetches.SetLimit(entryFetches)
	for i := range entries {
		v := store.Version{Generation: g.Number, Commit: from + uint64(i)}
		fetches.Go(func() (err error) {
			entries[i], err = r.get(ctx, r.names.entry(g.TermOf(v.Commit), v))
			return err
		})
	}
	return entries, fetches.Wait()
}

// generationWith returns a version's generation, at that commit or later.
func (r *Replica) generationWith(ctx context.Context, v store.Version) (catalog.Generation, error) {
	r.mu.Lock()
	head := r.head
	r.mu.Unlock()
	if head.Number == v.Generation && head.Commit >= v.Commit {
		return head, nil
	}
	return r.catalog.Generation(ctx, v.Generation)
}

func (s shared) Open(name string) (*blob.File, error) { return s.cache.File(s.names.file(name)) }

func (r *Replica) get(ctx context.Context, name string) ([]byte, error) {
	content, err := r.config.Objects.Get(ctx, name)
	if err != nil {
		return nil, cache.Unavailable(err)
	}
	return content, nil
}

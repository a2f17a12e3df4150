package replica

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/cluster/wait"
	"github.com/weft/weft/internal/store"
)

// sweepShare is how many grace periods pass between sweeps when no garbage is known of. A writer that was cut off may
// finish an upload at any time.
const sweepShare = 10

// collect drops the generations that nobody has pinned for the grace period, and removes the objects that are left over.
func (t *term) collect() {
	config := t.replica.config
	idleSince, sweptAt := map[uint64]time.Time{}, time.Now()
	for wait.For(t.ctx, config.Grace/4) {
		dropped, err := t.dropIdle(idleSince)
		t.mu.Lock()
		due := t.garbage || dropped || time.Since(sweptAt) > sweepShare*config.Grace
		t.garbage = false
		t.mu.Unlock()
		if err == nil && due {
			err, sweptAt = t.sweep(), time.Now()
		}
		if err != nil && t.ctx.Err() == nil {
			config.Logger.Warn("cannot collect unused objects", "error", err)
			clear(idleSince) // Nodes may not have been able to put their pins back.
			t.mu.Lock()
			t.garbage = true
			t.mu.Unlock()
		}
	}
}

func (t *term) dropIdle(idleSince map[uint64]time.Time) (dropped bool, err error) {
	live, err := t.replica.catalog.Survey(t.ctx)
	for _, g := range live {
		switch since, idle := idleSince[g.Number]; {
		case g.InUse:
			delete(idleSince, g.Number)
		case !idle:
			idleSince[g.Number] = time.Now()
		case time.Since(since) >= t.replica.config.Grace:
			if err := t.replica.catalog.Drop(t.ctx, g.Number); err != nil {
				return dropped, err
			}
			delete(idleSince, g.Number)
			dropped = true
		}
	}
	return dropped, err
}

// sweep removes the objects that no live generation has, and that can never be published. It is safe even if the term has
// ended: earlier terms are fenced, and later ones are left alone. The order of its first steps covers the term's own. An
// object that is listed was held before that, and one that is no longer held is in the survey or was given up.
func (t *term) sweep() error {
	r := t.replica
	stored, err := r.config.Objects.List(t.ctx, string(r.names))
	if err != nil {
		return err
	}
	t.mu.Lock()
	needed := maps.Clone(t.held)
	t.mu.Unlock()
	live, err := r.catalog.Survey(t.ctx)
	if err != nil {
		return err
	}
	for _, g := range live {
		if err := t.markObjects(g.Generation, needed); err != nil {
			return err
		}
	}
	return r.config.Objects.Remove(t.ctx, slices.DeleteFunc(stored, func(o objects.Object) bool {
		ordinal, ok := r.names.ordinal(o.Name)
		return !ok || ordinal > catalog.Ordinal(t.ID) || needed[o.Name]
	}))
}

// markObjects adds a generation's objects to a set.
func (t *term) markObjects(g catalog.Generation, needed map[string]bool) error {
	n := t.replica.names
	for commit := range g.Commit + 1 {
		v, term := store.Version{Generation: g.Number, Commit: commit}, g.TermOf(commit)
		if needed[n.entry(term, v)] = true; commit == lastOfBundle(commit) {
			needed[n.bundle(term, v)] = true
		}
	}
	if g.Number == 0 {
		return nil
	}
	own := n.manifest(g.TermOf(0), g.Number)
	manifest, err := t.replica.get(t.ctx, own)
	if err != nil {
		return err
	}
	files, err := n.listed(own, manifest)
	for _, object := range append(files, own) {
		needed[object] = true
	}
	return err
}

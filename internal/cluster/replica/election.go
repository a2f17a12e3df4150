package replica

import (
	"context"

	"github.com/weft/weft/internal/cluster/cache"
	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/cluster/wait"
	"github.com/weft/weft/internal/store"
)

// Nothing here is needed for safety, which the catalog's compare-and-swap gives. It only sees to it that somebody
// who can write holds the writer's place, and that the others know who.

// Writer returns the address of the node that takes changes, and whether it is this one. It waits for there to be one.
func (r *Replica) Writer(ctx context.Context) (address string, self bool, err error) {
	for {
		address, self, changed := r.currentWriter()
		if self || address != "" {
			return address, self, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return "", false, context.Cause(ctx)
		case <-r.open.Done():
			return "", false, store.ErrClosed
		}
	}
}

func (r *Replica) currentWriter() (address string, self bool, changed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.term != nil && r.term.active() {
		return r.config.Address, true, r.changed
	}
	return r.writer, false, r.changed
}

// change applies a change of the writer or the term, and tells those who wait for one.
func (r *Replica) change(apply func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply()
	close(r.changed)
	r.changed = make(chan struct{})
}

// SetCandidate says whether the replica may be the writer. If not, it hands that on, and goes on reading.
func (r *Replica) SetCandidate(on bool) {
	r.change(func() {
		if r.candidate = on && r.config.Address != ""; !on && r.term != nil {
			r.term.end()
		}
	})
	wait.Signal(r.wake)
}

// govern looks at the writer's place, and takes it or leaves it if it should.
func (r *Replica) govern(ctx context.Context) error {
	r.mu.Lock()
	own, candidate := r.term, r.candidate
	r.mu.Unlock()
	view, err := r.catalog.View(ctx)
	holder := view.Writer
	r.change(func() {
		if r.writer = holder.Address; r.catalog.Owns(holder) {
			r.writer = ""
		}
	})
	switch {
	case err != nil:
		return err
	case own != nil && own.active():
		if holder.Revision != own.Revision {
			own.end()
		}
	case r.catalog.Owns(holder) && r.config.Address != "" && !holder.Seized:
		return r.catalog.Vacate(ctx, holder.Revision)
	case holder.Revision == 0 && candidate && own == nil:
		_, err = r.campaign(ctx, holder, false)
	}
	return err
}

// seize takes the writer's place from any node.
func (r *Replica) seize(ctx context.Context) error {
	for {
		view, err := r.catalog.View(ctx)
		if err != nil {
			return err
		}
		if view.Writer.Seized && !r.catalog.Owns(view.Writer) {
			return store.ErrLocked
		}
		if won, err := r.campaign(ctx, view.Writer, true); won || err != nil {
			return err
		}
	}
}

// campaign tries for the writer's place, once the replica has shown that it could use it at once.
func (r *Replica) campaign(ctx context.Context, from catalog.Holder, seize bool) (won bool, err error) {
	if err := r.Probe(ctx); err != nil {
		return false, err
	}
	if err := r.follow(ctx); err != nil {
		return false, err
	}
	held, err := r.catalog.Campaign(ctx, from, r.config.Address, seize)
	if held == nil || err != nil {
		return false, err
	}
	t := newTerm(r, held)
	if t.leadership, err = r.store.Lead(ctx, t); err != nil {
		t.cancel()
		return false, err
	}
	r.config.Logger.Info("this process is the writer", "term", catalog.Ordinal(t.ID), "version", t.start.String())
	r.change(func() {
		if r.term, r.writer = t, ""; !seize && !r.candidate {
			t.end()
		}
	})
	r.running.Go(t.collect)
	r.running.Go(t.windUp)
	if !seize { // Nobody waits to take the place of a command, which may be far into a load.
		r.running.Go(t.watchStore)
	}
	return true, nil
}

// Probe returns an error unless the object store answers.
func (r *Replica) Probe(ctx context.Context) error {
	if _, err := r.config.Objects.Size(ctx, r.names.marker()); err != nil {
		return cache.Unavailable(err)
	}
	return nil
}

// watchStore ends the term if the object store does not answer. A transaction that cannot read would never get as far
// as a failed upload.
func (t *term) watchStore() {
	for wait.For(t.ctx, t.replica.config.Lease/2) {
		if err := t.replica.Probe(t.ctx); err != nil && t.ctx.Err() == nil {
			t.replica.config.Logger.Warn("the writer cannot reach the store, and steps down", "error", err)
			t.end()
		}
	}
}

// windUp waits for the end of a term, and frees the place at once. This process stands again only when the term's
// last transaction has ended.
func (t *term) windUp() {
	r := t.replica
	select {
	case <-t.ctx.Done():
	case <-t.leadership.Ended():
	}
	t.end()
	if r.open.Err() == nil {
		r.config.Logger.Info("this process is no longer the writer", "term", catalog.Ordinal(t.ID))
		_ = r.catalog.Vacate(r.open, t.Revision) // If that fails, govern does it.
	}
	t.leadership.Close()
	r.change(func() { r.term = nil })
	wait.Signal(r.wake)
}

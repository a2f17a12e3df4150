package store

import (
	"context"
	"slices"
	"sync"
	"time"
)

// recentSnapshots keeps the snapshots of a shared database that are in use or were a moment ago. Other nodes ask for
// those, which can then be had without replaying the log.
type recentSnapshots struct {
	linger   time.Duration
	expiring sync.WaitGroup

	mu     sync.Mutex
	kept   []keptSnapshot // in the order that they came
	closed bool
}

type keptSnapshot struct {
	*Snapshot
	version Version
	usedAt  time.Time
}

// maxIdle is about the most snapshots that are kept though nobody has them open.
const maxIdle = 256

// newRecentSnapshots returns a set that expires its snapshots until ctx ends.
func newRecentSnapshots(ctx context.Context, linger time.Duration) *recentSnapshots {
	r := &recentSnapshots{linger: linger}
	r.expiring.Go(func() {
		for tick := time.Tick(linger / 2); ; {
			select {
			case <-tick:
				r.trim()
			case <-ctx.Done():
				return
			}
		}
	})
	return r
}

func (r *recentSnapshots) add(snap *Snapshot) {
	r.mu.Lock()
	if !r.closed {
		snap.Retain()
		r.kept = append(r.kept, keptSnapshot{snap, snap.published.Load().version, time.Now()})
	}
	full := len(r.kept)%maxIdle == 0
	r.mu.Unlock()
	if full {
		r.trim()
	}
}

// get returns the snapshot of a version, which the caller closes, or nil.
func (r *recentSnapshots) get(v Version) *Snapshot {
	snap := r.nearest(v)
	if snap != nil && snap.published.Load().version != v {
		snap.Close()
		return nil
	}
	return snap
}

// nearest returns the latest snapshot of a version's generation that is not after it, which the caller closes, or nil.
func (r *recentSnapshots) nearest(v Version) *Snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	var best *keptSnapshot
	for i := range slices.Backward(r.kept) {
		k := &r.kept[i]
		if k.version.Generation == v.Generation && !v.Before(k.version) && (best == nil || best.version.Before(k.version)) {
			if best = k; k.version == v {
				break
			}
		}
	}
	if best == nil {
		return nil
	}
	best.usedAt = time.Now()
	best.Retain()
	return best.Snapshot
}

func (r *recentSnapshots) trim() {
	now := time.Now()
	r.mu.Lock()
	var dropped []*Snapshot
	kept := make([]keptSnapshot, 0, len(r.kept))
	for i, k := range r.kept {
		if k.refs.Load() > 1 {
			k.usedAt = now
		}
		if r.closed || k.usedAt != now && (len(r.kept)-i > maxIdle || now.Sub(k.usedAt) > r.linger) {
			dropped = append(dropped, k.Snapshot)
		} else {
			kept = append(kept, k)
		}
	}
	r.kept = kept
	r.mu.Unlock()
	for _, snap := range dropped { // The last of a generation may take a while.
		snap.Close()
	}
}

// close follows the end of the context, and returns once every snapshot has been let go.
func (r *recentSnapshots) close() {
	r.expiring.Wait()
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.trim()
}

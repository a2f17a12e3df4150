package member

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/cluster/wait"
)

// retryPause is the wait after a call to etcd has failed.
const retryPause = 200 * time.Millisecond

// ErrNameTaken means that another running node has the name.
var ErrNameTaken = errors.New("another node has that name")

// Options configure a [Registry].
type Options struct {
	// Lease is how long a silent node stays a member. etcd counts it in whole seconds.
	Lease time.Duration
	Log   *slog.Logger
}

// Registry keeps one node registered, and follows the others. It is safe for concurrent use.
type Registry struct {
	client *clientv3.Client
	opts   Options

	stop    context.CancelFunc
	running sync.WaitGroup

	writing sync.Mutex // held while the node's keys are written, so that the latest state is written last
	lease   clientv3.LeaseID
	report  string // as it is in etcd

	mu      sync.Mutex
	self    Member
	view    View
	changed chan struct{}
}

// Join registers a node, and keeps it registered until Leave.
func Join(ctx context.Context, client *clientv3.Client, self Member, opts Options) (*Registry, error) {
	r := &Registry{client: client, opts: opts, self: self, changed: make(chan struct{})}
	// The name may be held by the lease of a node that has crashed, and etcd may be slow for a moment.
	patience := time.Now().Add(2 * opts.Lease)
	err := r.register(ctx)
	for (errors.Is(err, ErrNameTaken) || errors.Is(err, context.DeadlineExceeded)) && time.Now().Before(patience) && wait.For(ctx, retryPause) {
		err = r.register(ctx)
	}
	if err != nil {
		return nil, err
	}
	if err := r.list(ctx); err != nil {
		return nil, errors.Join(err, r.revoke(ctx))
	}
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.running.Go(func() { r.stayRegistered(ctx) })
	r.running.Go(func() { r.follow(ctx) })
	return r, nil
}

// register writes the node's key under a new lease. It takes the key from a process with the same address on the
// same machine, which is this one or has ended.
func (r *Registry) register(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.opts.Lease)
	defer cancel()
	r.writing.Lock()
	defer r.writing.Unlock()
	self := r.Self()
	key := membersKey + self.Name
	found, err := r.client.Get(ctx, key)
	if err != nil {
		return err
	}
	var seen int64
	for _, kv := range found.Kvs {
		if holder, _ := decode(kv.Key, kv.Value); holder.Peer != self.Peer || holder.Host != self.Host {
			return fmt.Errorf("%q: %w, at %s on %s", self.Name, ErrNameTaken, holder.Peer, holder.Host)
		}
		seen = kv.ModRevision
	}
	granted, err := r.client.Grant(ctx, int64(r.opts.Lease/time.Second))
	if err != nil {
		return err
	}
	put, err := r.client.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(key), "=", seen)).
		Then(clientv3.OpPut(key, self.encode(), clientv3.WithLease(granted.ID))).Commit()
	if err != nil {
		return err
	}
	if !put.Succeeded {
		return fmt.Errorf("%q: %w", self.Name, ErrNameTaken)
	}
	r.lease, r.report = granted.ID, ""
	return nil
}

func (r *Registry) stayRegistered(ctx context.Context) {
	for {
		// The channel closes when the lease has expired, or has not been renewed for its whole time.
		if renewals, err := r.client.KeepAlive(ctx, r.lease); err == nil {
			for range renewals { //nolint:revive // only its end matters
			}
		}
		if ctx.Err() != nil {
			return
		}
		r.opts.Log.Warn("this node has lost its membership, and will join again")
		for r.register(ctx) != nil {
			if !wait.For(ctx, retryPause) {
				return
			}
		}
		r.opts.Log.Info("this node has joined again")
	}
}

func (r *Registry) list(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.opts.Lease)
	defer cancel()
	v, err := List(ctx, r.client)
	if err == nil {
		r.publish(v)
	}
	return err
}

func (r *Registry) follow(ctx context.Context) {
	for {
		r.watch(ctx)
		for listed := false; !listed; {
			if !wait.For(ctx, retryPause) {
				return
			}
			listed = r.list(ctx) == nil
		}
	}
}

// watch applies changes until etcd has compacted those that are due, or its server has lost its leader.
func (r *Registry) watch(ctx context.Context) {
	ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
	defer cancel()
	v, _ := r.View()
	for batch := range r.client.Watch(ctx, membersKey, clientv3.WithPrefix(), clientv3.WithRev(v.Heard+1)) {
		members := slices.Clone(v.Members)
		for _, event := range batch.Events {
			name := string(event.Kv.Key[len(membersKey):])
			members = slices.DeleteFunc(members, func(m Member) bool { return m.Name == name })
			if v.Heard = event.Kv.ModRevision; event.Type == clientv3.EventTypeDelete {
				continue
			}
			if m, err := decode(event.Kv.Key, event.Kv.Value); err != nil {
				r.opts.Log.Error("ignoring a member", "error", err)
			} else {
				members, v.Newest = append(members, m), v.Heard
			}
		}
		slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
		v.Members = members
		r.publish(v)
	}
}

func (r *Registry) publish(v View) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.view = v
	close(r.changed)
	r.changed = make(chan struct{})
}

// Self returns this node.
func (r *Registry) Self() Member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.self
}

// View returns the members as last heard, and a channel that closes when they change.
func (r *Registry) View() (v View, changed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.view, r.changed
}

// Drain tells the others that this node is about to stop.
func (r *Registry) Drain(ctx context.Context) error {
	r.mu.Lock()
	r.self.Draining = true
	self := r.self
	r.mu.Unlock()
	r.writing.Lock()
	defer r.writing.Unlock()
	return r.put(ctx, membersKey, self.encode())
}

// Report publishes a few figures about the node for [Reports], unless they are there already.
func (r *Registry) Report(ctx context.Context, report []byte) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	if r.report == string(report) {
		return nil
	}
	err := r.put(ctx, reportsKey, string(report))
	if err == nil {
		r.report = string(report)
	}
	return err
}

func (r *Registry) put(ctx context.Context, kind, value string) error {
	ctx, cancel := context.WithTimeout(ctx, r.opts.Lease/4)
	defer cancel()
	_, err := r.client.Put(ctx, kind+r.Self().Name, value, clientv3.WithLease(r.lease))
	return err
}

// Leave removes the node from the list. If it fails, the end of the lease does that.
func (r *Registry) Leave(ctx context.Context) error {
	r.stop()
	r.running.Wait()
	return r.revoke(ctx)
}

func (r *Registry) revoke(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.opts.Lease/4)
	defer cancel()
	_, err := r.client.Revoke(ctx, r.lease)
	return err
}

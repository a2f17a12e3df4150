package exchange

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"github.com/weft/weft/internal/attach"
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/store"
)

const (
	// shunFor is how long a node that has failed a run is left out of new ones.
	shunFor = 5 * time.Second
	// planWait is how long a task that another sender has created waits for its coordinator, and how long its
	// tombstone lasts. A sender that comes later still makes a task that nobody claims, and that ends so.
	planWait = 30 * time.Second
	// mostTombstones bounds them where runs are very many.
	mostTombstones = 1 << 16
)

var errClosed = errors.New("the node is stopping")

// Peers are the members of the cluster.
type Peers interface {
	Self() string
	// Usable returns the names of those that take work, sorted, with Self.
	Usable() []string
	// Newest marks how recent this node's list of them is, and CatchUp waits until it is as recent as another's mark.
	Newest() int64
	CatchUp(ctx context.Context, newest int64) error
	// Conn returns a connection whose streams fail, and a context that ends, when the member is taken to be gone.
	Conn(name string) (conn grpc.ClientConnInterface, alive context.Context, err error)
}

// Options configure a [Service].
type Options struct {
	Peers Peers
	// At returns the snapshot of a version, which the caller closes.
	At func(ctx context.Context, v store.Version) (*store.Snapshot, error)
	// Origin, for tests, stands in for the snapshot's own word on what other nodes can read of it.
	Origin func(s *store.Snapshot) (store.Version, *plan.Nodes)
	// Tuning is for all the plans that this node makes.
	Tuning exec.Tuning
	Log    *slog.Logger
}

// Service is a node's end of all exchanges. It is a [plan.Cluster].
type Service struct {
	Options
	// Budget and Threads are for its part in others' runs.
	Budget  *batch.Budget
	Threads int

	open    context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup

	runs, restarts, sent, received atomic.Int64

	mu    sync.Mutex
	tasks map[string]*task
	// Tombstones move from the first to the second, and are then forgotten.
	tombstones [2]map[string]bool
	buriedAt   time.Time
	shunned    map[string]time.Time
	placement  *exec.Placement // the last that was needed
}

// New returns a service, to be registered and attached.
func New(opts Options) *Service {
	s := &Service{Options: opts, tasks: map[string]*task{}, shunned: map[string]time.Time{}}
	s.Log = cmp.Or(s.Log, slog.New(slog.DiscardHandler))
	if s.Origin == nil {
		s.Origin = originOf
	}
	s.open, s.stop = context.WithCancelCause(context.Background())
	return s
}

// Attach has a *weft.DB run its plans on the cluster, and share its memory and threads with other nodes' plans. It is
// called before the database or the service is used.
func (s *Service) Attach(db any) { s.Budget, s.Threads = attach.Spread(db, s, s.Tuning) }

// Close fails the runs that this node takes part in, and waits for its part in others' to end.
func (s *Service) Close() {
	s.mu.Lock()
	s.stop(errClosed)
	s.mu.Unlock()
	s.running.Wait()
}

// Stats are a service's figures.
type Stats struct {
	// Tasks is the runs that it takes part in now, its own and others'.
	Tasks int
	// Runs counts those that it has coordinated and that used another node, and Restarts those of them that lost one.
	Runs, Restarts           int64
	SentBytes, ReceivedBytes int64
}

// Stats returns the figures so far.
func (s *Service) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Stats{len(s.tasks), s.runs.Load(), s.restarts.Load(), s.sent.Load(), s.received.Load()}
}

// Shares returns each node's share of the partitions, given their sorted names.
func Shares(names []string) []float64 { return exec.NewPlacement(names).Shares() }

func originOf(s *store.Snapshot) (store.Version, *plan.Nodes) {
	origin := s.Origin()
	if origin == nil {
		return store.Version{}, nil
	}
	version, _ := origin.Version()
	return version, &plan.Nodes{Added: origin.Terms(nil).Added(), Has: s.Unchanged}
}

// Nodes implements [plan.Cluster].
func (s *Service) Nodes(snapshot *store.Snapshot) *plan.Nodes {
	names := s.withoutShunned(s.Peers.Usable())
	if len(names) < 2 || s.open.Err() != nil {
		return nil
	}
	version, nodes := s.Origin(snapshot)
	if nodes != nil {
		nodes.Cluster = &attempt{s, version, s.place(names)}
	}
	return nodes
}

func (s *Service) withoutShunned(names []string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, until := range s.shunned {
		if time.Now().After(until) {
			delete(s.shunned, name)
		} else {
			names = slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
		}
	}
	return names
}

func (s *Service) shun(name string, cause error) {
	s.restarts.Add(1)
	s.Log.Warn("a query lost a node", "node", name, "error", cause)
	s.mu.Lock()
	defer s.mu.Unlock()
	if name != s.Peers.Self() {
		s.shunned[name] = time.Now().Add(shunFor)
	}
}

func (s *Service) place(names []string) *exec.Placement {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.placement == nil || !slices.Equal(s.placement.Names, names) {
		s.placement = exec.NewPlacement(names)
	}
	return s.placement
}

// attempt is the nodes of one run.
type attempt struct {
	service *Service
	version store.Version
	nodes   *exec.Placement
}

func (a *attempt) Placement() (*exec.Placement, int) {
	return a.nodes, slices.Index(a.nodes.Names, a.service.Peers.Self())
}

func (a *attempt) Connect(ctx context.Context, shipment []byte, r exec.Receiver) exec.Exchange {
	_, self := a.Placement()
	t := a.service.newTask(ctx, rand.Text())
	t.heading = heading{Run: t.id, From: self, Names: a.nodes.Names, Newest: a.service.Peers.Newest(), Version: a.version}
	t.shipment, t.coordinator, t.receiver, t.links = shipment, self, r, make([]*link, len(a.nodes.Names))
	t.release = context.AfterFunc(a.service.open, func() { t.lose(self, errClosed) })
	a.service.mu.Lock()
	a.service.tasks[t.id] = t
	a.service.mu.Unlock()
	t.checkUsable()
	return t
}

// attach returns the task of another's run, which it creates if need be, or nil if that is over. The caller
// tells s.running when it is done.
func (s *Service) attach(id string) *task {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open.Err() != nil || s.tombstones[0][id] || s.tombstones[1][id] {
		return nil
	}
	t := s.tasks[id]
	if t == nil {
		t = s.newTask(context.Background(), id)
		t.release = context.AfterFunc(s.open, func() { t.cancel(errClosed) })
		t.unclaimed = time.AfterFunc(planWait, t.Close)
		s.tasks[id] = t
	} else if t.isOwn() {
		return nil
	}
	s.running.Add(1)
	return t
}

func (s *Service) bury(t *task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tombstones[0] == nil || time.Since(s.buriedAt) > planWait || len(s.tombstones[0]) == mostTombstones {
		s.tombstones, s.buriedAt = [2]map[string]bool{{}, s.tombstones[0]}, time.Now()
	}
	s.tombstones[0][t.id] = true
	delete(s.tasks, t.id)
}

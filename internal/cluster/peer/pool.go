package peer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/weft/weft/internal/cluster/member"
)

// ErrGone means that a node is no member, has restarted, or does not answer.
var ErrGone = errors.New("the node is gone")

var errBehind = errors.New("it has not heard from etcd of the latest members")

// beatsPerPatience is how many heartbeats go out in the time that one may take.
const beatsPerPatience = 5

// Roster tells who the members are. A [member.Registry] is one.
type Roster interface {
	Self() member.Member
	View() (v member.View, changed <-chan struct{})
}

// Conn is a connection to a node. The pool closes it.
type Conn struct {
	*grpc.ClientConn
	Member member.Member

	alive context.Context
	end   context.CancelCauseFunc
}

// Alive returns a context that ends, with a cause that wraps [ErrGone], when the node is lost. Every call on the
// connection then fails.
func (c *Conn) Alive() context.Context { return c.alive }

// Pool holds a connection to each member. It is safe for concurrent use.
type Pool struct {
	roster    Roster
	transport Transport
	log       *slog.Logger
	local     *Conn

	stop    context.CancelCauseFunc
	running sync.WaitGroup

	mu      sync.Mutex
	view    member.View
	updated chan struct{}    // closed when the view is replaced
	links   map[string]*link // to the others in the view, by name
	unfit   bool
}

// link is the connections to one process, one after another.
type link struct {
	member   member.Member
	stop     context.CancelCauseFunc
	conn     *Conn // nil from a failed heartbeat to the next that is answered
	answered bool  // conn has carried a heartbeat
	fit      bool  // as the last answer said
	tried    chan struct{}
}

// NewPool connects to the members. This node is called at a local address, which may differ from the one that it
// advertises.
func NewPool(roster Roster, transport Transport, local string, log *slog.Logger) (*Pool, error) {
	p := &Pool{roster: roster, transport: transport, log: log, updated: make(chan struct{})}
	var ctx context.Context
	ctx, p.stop = context.WithCancelCause(context.Background())
	var err error
	if p.local, err = p.connect(ctx, roster.Self(), local); err != nil {
		p.stop(err)
		return nil, err
	}
	view, changed := roster.View()
	p.update(ctx, view)
	p.running.Go(func() {
		for {
			select {
			case <-changed:
				view, changed = roster.View()
				p.update(ctx, view)
			case <-ctx.Done():
				return
			}
		}
	})
	return p, nil
}

// AwaitFirstHeartbeats returns when each member has answered or has failed to.
func (p *Pool) AwaitFirstHeartbeats() {
	p.mu.Lock()
	links := slices.Collect(maps.Values(p.links))
	p.mu.Unlock()
	for _, l := range links {
		<-l.tried
	}
}

func (p *Pool) connect(ctx context.Context, to member.Member, address string) (*Conn, error) {
	client, err := p.transport.dial(address)
	if err != nil {
		return nil, err
	}
	c := &Conn{ClientConn: client, Member: to}
	c.alive, c.end = context.WithCancelCause(ctx)
	p.running.Go(func() {
		<-c.alive.Done()
		client.Close()
	})
	return c, nil
}

func gone(name, why string) error { return fmt.Errorf("%s: %w: %s", name, ErrGone, why) }

// update brings the links in line with the members.
func (p *Pool) update(ctx context.Context, view member.View) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.updated)
	p.view, p.updated = view, make(chan struct{})
	before := p.links
	p.links = make(map[string]*link, len(view.Members))
	for _, m := range view.Members {
		if m.Name == p.local.Member.Name {
			continue
		}
		l := before[m.Name]
		if l != nil && l.member.Instance == m.Instance {
			delete(before, m.Name)
		} else {
			l = p.startLink(ctx, m)
		}
		l.member, p.links[m.Name] = m, l
	}
	for name, l := range before {
		p.log.Info("a node has left", "node", name)
		l.stop(gone(name, "it has left the cluster"))
	}
}

func (p *Pool) startLink(ctx context.Context, to member.Member) *link {
	l := &link{tried: make(chan struct{})}
	ctx, l.stop = context.WithCancelCause(ctx)
	// The first connection is handed out untested, since a new node may send work before it has been heard from.
	conn, err := p.connect(ctx, to, to.Peer)
	if l.conn = conn; err != nil {
		p.log.Error("ignoring a member", "node", to.Name, "error", err)
		close(l.tried)
		return l
	}
	p.running.Go(func() { p.keep(ctx, l, conn) })
	return l
}

// keep sends heartbeats, and replaces the connection each time that one fails.
func (p *Pool) keep(ctx context.Context, l *link, conn *Conn) {
	tried := sync.OnceFunc(func() { close(l.tried) })
	defer tried()
	to, interval := conn.Member, p.transport.Patience/beatsPerPatience
	for ctx.Err() == nil {
		fit, err := p.beat(conn)
		if ctx.Err() != nil {
			return
		}
		p.record(l, conn, fit, err)
		tried()
		rest, cancel := context.WithTimeout(ctx, interval)
		if err == nil {
			conn.WaitForStateChange(rest, connectivity.Ready) // A crash closes the socket, which ends the rest.
		} else {
			conn.end(gone(to.Name, "it does not answer"))
			<-rest.Done()
			conn, _ = p.connect(ctx, to, to.Peer) // It fails only for the address, which has been taken before.
		}
		cancel()
	}
}

func (p *Pool) beat(conn *Conn) (fit bool, err error) {
	ctx, cancel := context.WithTimeout(conn.alive, p.transport.Patience)
	defer cancel()
	answer, err := grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: conn.Member.Instance})
	return answer.GetStatus() == grpc_health_v1.HealthCheckResponse_SERVING, err
}

func (p *Pool) record(l *link, conn *Conn, fit bool, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch l.fit = fit; {
	case failure == nil && !l.answered:
		p.log.Info("a node answers", "node", l.member.Name)
		l.conn, l.answered = conn, true
	case failure != nil && l.conn != nil:
		if !l.member.Draining {
			p.log.Warn("a node does not answer", "node", l.member.Name, "address", l.member.Peer, "error", failure)
		}
		l.conn, l.answered = nil, false
	}
}

// Self returns this node.
func (p *Pool) Self() member.Member { return p.roster.Self() }

// SetFit says whether this node is fit. If not, it has no reason to avoid others that are not either.
func (p *Pool) SetFit(fit bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unfit = !fit
}

// Usable returns this node and the others that answer, are fit and are not draining, in order of name.
func (p *Pool) Usable() []member.Member {
	usable := []member.Member{p.Self()}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		if l.answered && (l.fit || p.unfit) && !l.member.Draining {
			usable = append(usable, l.member)
		}
	}
	slices.SortFunc(usable, func(a, b member.Member) int { return strings.Compare(a.Name, b.Name) })
	return usable
}

// Newest returns what another node gives to [Pool.CatchUp], to know of all the members that this one does.
func (p *Pool) Newest() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.view.Newest
}

// CatchUp returns when the pool has the members that another's had at [Pool.Newest], but for those that have left.
// It waits for as long as a node may be silent.
func (p *Pool) CatchUp(ctx context.Context, newest int64) error {
	for deadline := time.Now().Add(p.transport.Patience); ; {
		p.mu.Lock()
		heard, updated := p.view.Heard, p.updated
		p.mu.Unlock()
		if heard >= newest {
			return nil
		}
		select {
		case <-updated:
		case <-time.After(time.Until(deadline)):
			return errBehind
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Silent returns the names of the members that have failed their last heartbeat, in order.
func (p *Pool) Silent() (names []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for name, l := range p.links {
		if l.conn == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Conn returns the connection to a node, which may be this one, or an error that wraps [ErrGone]. It does not wait.
func (p *Pool) Conn(name string) (*Conn, error) {
	if name == p.local.Member.Name {
		return p.local, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch l := p.links[name]; {
	case l == nil:
		return nil, gone(name, "it is not a member")
	case l.conn == nil:
		return nil, gone(name, "it does not answer")
	default:
		return l.conn, nil
	}
}

// Close closes all connections.
func (p *Pool) Close() {
	p.stop(gone(p.local.Member.Name, "it is stopping"))
	p.running.Wait()
}

package exec

import (
	"context"
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/simd"
	"github.com/weft/weft/internal/sparql"
)

var errOtherRelease = errors.New("the nodes run releases of weft whose plans differ")

// shipment is the part of a plan that other nodes get.
//
// Its bytes are 1 if the run is analyzed or else 0, the dialect, the query's own terms, what its expressions depend on,
// and these fields.
type shipment struct {
	Coordinator, Variables, Edges int
	// QueueBytes is how much may be on the way to a node on one edge, before its sender waits.
	QueueBytes int
	Partitions partitioning
	Tuning     Tuning
	// Fragments are the gatherings.
	Fragments []*Transfer
	Lookups   []*lookup

	cluster Cluster
	bytes   []byte
}

func (s *shipment) encode(env *expr.Env, names map[index.View]ViewName) {
	now, err := env.Now.MarshalBinary()
	batch.Must(err)
	e := &encoder{out: binary.AppendUvarint([]byte{0}, dialect()), names: names, seen: map[any]int{}}
	e.out = appendCounted(appendCounted(appendCounted(e.out, env.Terms.Export()), env.Base), now)
	e.uvarint(uint64(simd.One(env.ExactSums)))
	e.value(reflect.ValueOf(s).Elem())
	s.bytes = e.out
}

func (s *shipment) encoded(analyzed bool) []byte {
	s.bytes[0] = byte(simd.One(analyzed))
	return s.bytes
}

// Host is what a node gives to another's plan.
type Host struct {
	// Env has the snapshot's terms, none of them the query's own yet, and a budget.
	Env     *expr.Env
	Open    func(ViewName) index.View
	Threads int

	Nodes    *Placement
	Self     int
	Exchange Exchange
}

// Guest is a node's part in a run that another coordinates. It does what the messages to it say.
type Guest struct{ *party }

// NewGuest starts a guest. Wait must be called.
func NewGuest(ctx context.Context, shipped []byte, h Host) (g Guest, err error) {
	s, p := new(shipment), &Plan{Env: h.Env, Threads: h.Threads}
	var accounts *actuals
	if err := batch.Guard(func() error {
		d := &decoder{in: shipped, env: h.Env, open: h.Open}
		if d.in.uvarint() != 0 {
			accounts = newActuals()
		}
		if d.in.uvarint() != dialect() {
			return errOtherRelease
		}
		h.Env.Terms.Import(d.in.counted())
		h.Env.Base, h.Env.Now = string(d.in.counted()), time.Time{}
		batch.Must(h.Env.Now.UnmarshalBinary(d.in.counted()))
		h.Env.ExactSums = d.in.uvarint() != 0
		d.value(reflect.ValueOf(s).Elem())
		h.Env.Budget.MustCharge(s.Variables + s.Edges*len(h.Nodes.Names)*8)
		p.Query, p.Tuning = &sparql.Query{Vars: make([]string, s.Variables)}, s.Tuning
		for _, t := range s.Fragments {
			t.narrow(need{})
			p.prepare(t.In)
		}
		for _, l := range s.Lookups {
			l.account = &l.Join.Estimate
			l.prepare(p)
		}
		return nil
	}); err != nil {
		return g, err
	}
	g.party = newParty(p.newExecution(ctx, accounts), s, h.Nodes, h.Self)
	g.exchange = h.Exchange
	return g, nil
}

// Wait returns when the guest's context has ended or it has failed, and all its work has stopped.
func (g Guest) Wait() error {
	outcome := &g.e.plan.outcome
	defer context.AfterFunc(g.e.ctx, func() { g.Fail(context.Cause(g.e.ctx)) })()
	g.mu.Lock()
	for outcome.stopped() == nil {
		g.changed.Wait()
	}
	g.mu.Unlock()
	cores.take()
	defer cores.give()
	g.close()
	g.e.budget.Close()
	return outcome.stopped()
}

// startFragment is called under the lock.
func (p *party) startFragment(edge int) {
	at := slices.IndexFunc(p.Fragments, func(t *Transfer) bool { return t.Edge == edge })
	if at < 0 || p.edges[edge].sending != nil {
		batch.Abort(errMalformed)
	}
	p.edges[edge].sending = p.startSending(p.Fragments[at], &p.e.plan.outcome)
}

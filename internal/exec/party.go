package exec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/batch"
)

// A message is its kind, the number of an edge or of a lookup as a uvarint, and what the kind says.
const (
	startMessage    byte = iota // run the pipeline that feeds a gathering edge
	stopMessage                 // no more of its rows are wanted
	rowsMessage                 // packed rows
	lastRowsMessage             // the same, and the last of their sender or of its piece
	creditMessage               // so many bytes of rows have been taken
	filterMessage               // the only keys that this receiver has a use for
	questionMessage             // a serial number, and keys to look up
	answerMessage               // that number, and their matches
	reportMessage               // asks for figures
	figuresMessage
)

// haltInterval is how often the goroutines that wait for a message look whether they should still.
const haltInterval = 10 * time.Millisecond

var (
	errRunOver   = fmt.Errorf("%w of a run that is over", errEnough)
	errMalformed = errors.New("another node sent a malformed message")
)

// party is one node's part in a run across several.
type party struct {
	*shipment
	nodes    *Placement
	self     int
	e        *execution
	exchange Exchange
	traffic  []traffic // by node
	tasks    sync.WaitGroup
	over     chan struct{}

	// One lock and one condition serve all that messages change: a message is thousands of rows.
	mu      sync.Mutex
	changed sync.Cond
	closed  bool
	edges   []edge
	// answers has an entry for each question that is out, which is nil until the answer has come.
	answers   map[uint64][]byte
	questions uint64
	figures   map[int][]byte
}

type traffic struct{ sent, received atomic.Int64 }

func newParty(e *execution, s *shipment, nodes *Placement, self int) *party {
	p := &party{
		shipment: s, nodes: nodes, self: self, e: e, traffic: make([]traffic, len(nodes.Names)), over: make(chan struct{}),
		edges: make([]edge, s.Edges), answers: map[uint64][]byte{}, figures: map[int][]byte{},
	}
	for i := range p.edges {
		p.edges[i].channels = make([]channel, p.size())
	}
	e.party, p.changed.L = p, &p.mu
	p.tasks.Go(func() {
		ticks := time.NewTicker(haltInterval)
		defer ticks.Stop()
		for {
			select {
			case <-ticks.C:
				p.wake()
			case <-p.over:
				return
			}
		}
	})
	return p
}

func (p *party) size() int { return len(p.nodes.Names) }

func (p *party) coordinates() bool { return p.self == p.Coordinator }

// close stops the party's goroutines, and waits for them.
func (p *party) close() {
	p.e.plan.outcome.stop(errRunOver)
	p.change(func() { p.closed = true })
	close(p.over)
	cores.idle(p.tasks.Wait)
}

// change calls f under the lock, and wakes whoever waits.
func (p *party) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.changed.Broadcast()
}

func (p *party) wake() { p.change(func() {}) }

// await waits until ready, which is called under the lock, is true.
func (p *party) await(w *worker, ready func() bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !ready() {
		if err := w.crew.stopped(); err != nil {
			return err
		}
		w.strand.idle(p.changed.Wait)
	}
	return nil
}

// spawn runs a crew on a goroutine of its own, unless the run is over, and closes the channel when that has ended.
// The caller holds the lock.
func (p *party) spawn(c *crew, work func(c *crew) error) <-chan struct{} {
	done := make(chan struct{})
	if p.closed {
		close(done)
		return done
	}
	p.tasks.Go(func() {
		defer close(done)
		cores.take()
		defer cores.give()
		c.strand.charge(c.run.actual)
		defer c.strand.charge(nil)
		c.guard(func() error { return work(c) })
		if c.stopped() != nil {
			p.wake()
		}
	})
	return done
}

func newMessage(kind byte, number int) []byte {
	return binary.AppendUvarint([]byte{kind}, uint64(number))
}

func (p *party) send(node int, message []byte) {
	if node == p.self {
		p.Receive(node, message)
		return
	}
	p.traffic[node].sent.Add(int64(len(message)))
	p.exchange.Send(node, message)
}

// Receive implements [Receiver].
func (p *party) Receive(from int, message []byte) {
	if err := batch.Guard(func() error {
		if from != p.self {
			p.traffic[from].received.Add(int64(len(message)))
		}
		in := reader(message)
		kind, number := in.bytes(1)[0], int(in.uvarint())
		p.change(func() { p.dispatch(from, kind, number, in) })
		return nil
	}); err != nil {
		p.Fail(err)
	}
}

func (p *party) dispatch(from int, kind byte, number int, in reader) {
	if p.closed {
		return
	}
	switch kind {
	case startMessage:
		p.startFragment(number)
	case stopMessage:
		p.edges[number].sending.cancel()
	case rowsMessage, lastRowsMessage:
		p.edges[number].inbox = append(p.edges[number].inbox, parcel{from, in, kind == lastRowsMessage})
	case creditMessage:
		p.edges[number].channels[from].onTheWay -= int(in.uvarint())
	case filterMessage:
		p.edges[number].channels[from].addFilter(in)
	case questionMessage:
		p.Lookups[number].take(p, from, in)
	case answerMessage:
		serial := in.uvarint()
		if _, wanted := p.answers[serial]; wanted {
			p.answers[serial] = in
		}
	case reportMessage:
		p.spawn(newCrew(p.e.scope(&p.e.plan.outcome), &p.e.plan.outcome, new(strand)), p.report)
	case figuresMessage:
		p.figures[from] = in
	default:
		batch.Abort(errMalformed)
	}
}

// Fail implements [Receiver].
func (p *party) Fail(err error) {
	p.e.plan.outcome.stop(err)
	p.wake()
}

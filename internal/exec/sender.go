package exec

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/internal/batch"
)

const (
	// A message has about messageBatches of rows, and ends with the row that brings its terms to messageKeyBytes.
	messageBatches  = 8
	messageKeyBytes = 1 << 20
	// heldBatches is what a worker holds for all nodes together, if that makes a message of a batch or more for each.
	heldBatches = 32
	// heldFor is how long rows in no order wait for their message to fill.
	heldFor = 20 * time.Millisecond
)

var errUnwanted = fmt.Errorf("%w from this node", errEnough)

// sending is the input of a [Transfer] that is running.
type sending struct {
	crew  *crew
	input *Pipeline
	done  <-chan struct{}
}

// startSending is called under the lock.
func (p *party) startSending(t *Transfer, parent *halt) *sending {
	scope := p.e.scope(parent)
	s := &sending{crew: newCrew(scope.of(&t.Estimate), parent, new(strand)), input: t.input()}
	s.crew.run.halt = &s.crew.halt
	s.done = p.spawn(s.crew, func(c *crew) error {
		defer scope.close()
		return t.send(c)
	})
	return s
}

func (s *sending) cancel() {
	s.crew.stop(errUnwanted)
	s.input.abandon()
}

func (t *Transfer) send(c *crew) error {
	caller := c.into(nil).caller()
	senders := make([]*sender, c.run.threads)
	senders[0] = newSender(t, caller)
	if t.InOrder {
		endPiece := func() error { return senders[0].flush(lastRowsMessage) }
		if t.In != nil {
			t.In.Source.(*Scan).afterPiece = endPiece
		}
		if err := t.input().run(c.inOrder(t.Vars.List(), senders[0].add)); err != nil || t.In != nil {
			return err
		}
		return endPiece()
	}
	if err := t.input().run(c.into(func(w *worker) sink {
		if w.id > 0 {
			senders[w.id] = newSender(t, w)
		}
		w.flush = senders[w.id].flushOld
		return senders[w.id].add
	})); err != nil {
		return err
	}
	for _, s := range senders[1:] {
		if s == nil {
			continue
		}
		s.worker = caller
		if err := s.flush(rowsMessage); err != nil {
			return err
		}
	}
	return senders[0].flush(lastRowsMessage)
}

// sender is one worker's end of a [Transfer].
type sender struct {
	*worker
	op *Transfer
	// held has the rows for each node, or one table for all that get the same.
	held        []*table
	messageRows int
	flushedAt   time.Duration
	router      router
	packer      packer
	picker      picker
	keys        [][]batch.ID
	filters     [][]remoteFilter // by node
	ids         []batch.ID
	passed      []int32
}

func newSender(t *Transfer, w *worker) *sender {
	s := &sender{worker: w, op: t, held: make([]*table, 1), flushedAt: clock(), packer: newPacker(w.run)}
	if t.Way == routing || t.Way == repartitioning {
		s.held, s.router, s.filters = make([]*table, w.party.size()), newRouter(w.run), make([][]remoteFilter, w.party.size())
		s.picker = newPicker(w.run, t.Vars.List())
	}
	for i := range s.held {
		s.held[i] = newTable(w.run, t.Vars.List())
	}
	s.messageRows = min(max(heldBatches/len(s.held), 1), messageBatches) * w.batchSize
	return s
}

func (s *sender) add(b *batch.Batch) error {
	if s.filters == nil {
		s.held[0].add(b)
		return s.sendFull(0)
	}
	s.learnFilters()
	for node, rows := range s.router.split(s.op.Way, columns(&s.keys, b, s.op.Keys), b.N) {
		for i := range s.filters[node] {
			rows = s.sift(&s.filters[node][i], b, rows)
		}
		s.held[node].add(s.picker.subset(b, rows))
		if err := s.sendFull(node); err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) sendFull(i int) error {
	for s.held[i].rows >= s.messageRows {
		if err := s.sendOne(i, rowsMessage); err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) flushOld() error {
	if clock() < s.flushedAt+heldFor {
		return nil
	}
	return s.flush(rowsMessage)
}

// flush sends all that is held. The last message to each node is of a kind, and if that is lastRowsMessage there is one.
func (s *sender) flush(kind byte) error {
	s.flushedAt = clock()
	for i, t := range s.held {
		for first := kind == lastRowsMessage; first || t.rows > 0; first = false {
			if err := s.sendOne(i, kind); err != nil {
				return err
			}
		}
	}
	return nil
}

// sendOne sends a message of a table's rows. It is of the given kind if it has the last of them.
func (s *sender) sendOne(i int, kind byte) error {
	p, t, head := s.party, s.held[i], newMessage(rowsMessage, s.op.Edge)
	rows := t.rows
	if s.op.InOrder {
		rows = min(rows, s.messageRows)
	}
	message, rows := s.packer.pack(slices.Clip(head), t, rows, messageKeyBytes)
	if t.dropFirst(rows); t.rows == 0 {
		message[0] = kind
	}
	from, to := i, i+1
	switch s.op.Way {
	case gathering:
		from, to = p.Coordinator, p.Coordinator+1
	case broadcasting:
		to = p.size()
	}
	for node := from; node < to; node++ {
		channel := &p.edges[s.op.Edge].channels[node]
		if err := p.await(s.worker, func() bool {
			room := channel.onTheWay < p.QueueBytes
			if room {
				channel.onTheWay += len(message) - len(head)
			}
			return room
		}); err != nil {
			return err
		}
		if p.send(node, message); node != p.self {
			s.actual.addSent(len(message))
		}
	}
	return nil
}

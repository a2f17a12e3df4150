package exec

import (
	"encoding/binary"
	"slices"
)

// way is where a [Transfer] takes rows.
type way uint8

const (
	gathering      way = iota // to the coordinator
	routing                   // to the node that has the partition of their one key
	repartitioning            // to a node that the hash of their keys picks
	broadcasting              // to every node
)

// takenBatches is about how many batches a receiver takes out of its inbox at a time.
const takenBatches = 32

// Transfer is an edge between nodes. It runs its input on a goroutine of its own, whose workers send the rows to
// their nodes, and is the source of the rows that come to this one, from all senders.
//
// A gathering runs on the coordinator, and starts its input, a fragment, on the other nodes. Inside a fragment every
// node runs the same pipelines without being told to.
type Transfer struct {
	Estimate
	// In is nil if only the coordinator sends.
	In   *Pipeline
	Edge int
	Way  way
	Keys []Var
	// Vars, Compared and Counts are what is needed of the rows.
	Vars, Compared Vars
	Counts         bool
	// InOrder keeps the order of the one sender's rows, or of the pieces of the scan that In starts with.
	InOrder bool
	// Sorts puts the rows of all senders that are there in key order, so that they share their lookups.
	Sorts bool

	// local is the input that only the coordinator has.
	local *Pipeline
	// simple says that In starts with a scan and sends nothing else, so only the nodes that have a piece run it.
	simple   bool
	narrowed bool
	// filters are those of joins after it whose builds have only this node's keys.
	filters []*runtimeFilter
}

// edge is the state of a [Transfer] on one node. The party's lock guards it.
type edge struct {
	inbox    []parcel
	channels []channel // by node
	sending  *sending
}

type parcel struct {
	from int
	rows reader
	last bool
}

// channel is an edge between this node and one other. Each has its own credit, so no node's rows hold up another's.
type channel struct {
	// onTheWay is the bytes that have been sent and not credited, and owed those that have been taken and not credited.
	onTheWay, owed int
	filters        []remoteFilter
}

func (t *Transfer) input() *Pipeline {
	if t.In != nil {
		return t.In
	}
	return t.local
}

func (t *Transfer) need() need {
	n := need{vars: t.Vars, keys: t.Compared, counts: t.Counts}
	if t.InOrder {
		n.keeps = inSequence
	}
	return n
}

func (t *Transfer) narrow(need) need {
	if !t.narrowed && t.In != nil {
		t.In.narrow(t.need())
	}
	t.narrowed = true
	return need{}
}

func (t *Transfer) nested() (n nest) {
	if input := t.input(); input != nil {
		n.inputs = []*Pipeline{input}
	}
	return n
}

// receiver is the state of a running [Transfer] on a node that its rows come to.
type receiver struct {
	*party
	op      *Transfer
	to      *flow
	rows    *table
	packer  packer
	sorter  sorter
	order   []int32
	started []bool // by node
	own     *sending
}

func (t *Transfer) feed(to *flow) (err error) {
	p := to.run.party
	r := &receiver{
		party: p, op: t, to: to, rows: newTable(to.run, t.Vars.List()), packer: newPacker(to.run),
		sorter: sorter{run: to.run}, started: make([]bool, p.size()),
	}
	complete := false
	defer func() { r.stopSenders(complete) }()
	if err := r.publishFilters(); err != nil {
		return err
	}
	senders := r.senders()
	if t.input() != nil && t.Way != gathering {
		r.start(p.self)
	}
	if t.InOrder {
		err = r.receiveInOrder(senders)
	} else {
		err = r.receive(senders)
	}
	// A node that has no piece of an ordered gathering may still be at work on its builds.
	complete = err == nil && (!t.InOrder || t.Way != gathering)
	return err
}

// senders returns the nodes that rows come from: if they are in order, a node for each piece.
func (r *receiver) senders() (nodes []int) {
	switch t := r.op; {
	case t.In == nil:
		return []int{r.Coordinator}
	case t.simple || t.InOrder:
		scan := t.In.Source.(*Scan)
		for _, piece := range scan.pieces(&r.Partitions, scan.Extents(scan.Ranges)) {
			nodes = append(nodes, r.nodes.owner(piece.slot))
		}
		if !t.InOrder {
			slices.Sort(nodes)
			nodes = slices.Compact(nodes)
		}
		return nodes
	}
	for node := range r.size() {
		nodes = append(nodes, node)
	}
	return nodes
}

// startFragment has some nodes run the input of a gathering, or all if they depend on each other.
func (r *receiver) startFragment(nodes []int) {
	for i := range r.size() {
		// This node comes last, since its own work would hold the messages up.
		if node := (r.self + 1 + i) % r.size(); r.op.Way == gathering && !r.started[node] && (!r.op.simple || slices.Contains(nodes, node)) {
			r.start(node)
		}
	}
}

func (r *receiver) start(node int) {
	if r.started[node] = true; node != r.self {
		r.send(node, newMessage(startMessage, r.op.Edge))
		return
	}
	r.change(func() { r.own = r.startSending(r.op, &r.to.halt) })
}

// stopSenders waits for this node's sender, which may still have rows for others when all have come here.
func (r *receiver) stopSenders(complete bool) {
	for node, started := range r.started {
		if started && !complete && node != r.self {
			r.send(node, newMessage(stopMessage, r.op.Edge))
		}
	}
	if r.own == nil {
		return
	} else if !complete {
		r.change(r.own.cancel)
	}
	r.to.strand.idle(func() { <-r.own.done })
}

func (r *receiver) receive(senders []int) error {
	r.startFragment(senders)
	inbox := &r.edges[r.op.Edge].inbox
	for open := len(senders); open > 0; {
		var parcels []parcel
		if err := r.await(r.to.caller(), func() bool {
			parcels, *inbox = *inbox, nil
			return parcels != nil
		}); err != nil {
			return err
		}
		for i, parcel := range parcels {
			if r.unpack(parcel); parcel.last {
				open--
			}
			if i < len(parcels)-1 && r.rows.rows < takenBatches*r.rows.batchSize {
				continue
			}
			if err := r.pass(); err != nil {
				return err
			}
		}
	}
	return nil
}

// receiveInOrder passes each message on by itself. Where messages end depends only on the rows, so the batches are
// the same on any placement.
func (r *receiver) receiveInOrder(senders []int) error {
	inbox := &r.edges[r.op.Edge].inbox
	for i, sender := range senders {
		// The first piece is often all that a LIMIT needs.
		switch i {
		case 0:
			r.startFragment(senders[:1])
		case 1:
			r.startFragment(senders)
		}
		for next := (parcel{}); !next.last; {
			if err := r.await(r.to.caller(), func() bool {
				at := slices.IndexFunc(*inbox, func(p parcel) bool { return p.from == sender })
				if at >= 0 {
					next = (*inbox)[at]
					*inbox = slices.Delete(*inbox, at, at+1)
				}
				return at >= 0
			}); err != nil {
				return err
			}
			r.unpack(next)
			if err := r.pass(); err != nil {
				return err
			}
		}
	}
	return nil
}

// unpack takes a parcel's rows, and gives credit once half of the queue is free. A sender waits only if all of it is full.
func (r *receiver) unpack(p parcel) {
	owed := &r.edges[r.op.Edge].channels[p.from].owed // only this goroutine uses it
	*owed += len(p.rows)
	r.packer.unpack(&p.rows, r.rows)
	if 2**owed >= r.QueueBytes {
		r.send(p.from, binary.AppendUvarint(newMessage(creditMessage, r.op.Edge), uint64(*owed)))
		*owed = 0
	}
}

func (r *receiver) pass() error {
	defer r.rows.setRows(0)
	if r.op.Sorts && r.rows.rows > r.rows.batchSize {
		order, key := identity(fit(r.rows.run, &r.order, r.rows.rows)), slices.Index(r.rows.vars, r.op.Keys[0])
		sortRows(&r.sorter, order, r.rows.cols[key:key+1])
		r.rows.permute(order)
	}
	return r.rows.feed(r.to, r.op.RowCost)
}

func (t *Transfer) describe(e *explainer) description {
	d := description{name: [...]string{"gather", "route", "repartition", "broadcast"}[t.Way]}
	if t.local != nil {
		d.name += " from the coordinator"
	}
	if len(t.Keys) > 0 {
		d.detail = "by " + e.vars(t.Keys)
	}
	if t.InOrder {
		d.order = "kept"
	}
	return d
}

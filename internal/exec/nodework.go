package exec

import (
	"encoding/binary"
	"sync/atomic"
	"time"
)

// NodeWork is what one node did for a query.
type NodeWork struct {
	Name string `json:"name"`
	// Time is that of its operators, without waiting.
	Time            time.Duration `json:"nanos"`
	SentBytes       int64         `json:"sentBytes"`
	ReceivedBytes   int64         `json:"receivedBytes"`
	PeakMemoryBytes int64         `json:"peakMemoryBytes"`
}

func (a *actual) addSent(bytes int) {
	if a != nil {
		a.sent.Add(int64(bytes))
	}
}

// counters returns the figures that add up across nodes.
func (a *actual) counters() []*atomic.Int64 {
	return []*atomic.Int64{&a.rows, &a.nanos, &a.collapsed, &a.filtered, &a.sent, &a.remoteMemory, &a.remoteSpilled}
}

// accounts returns the operators that every node has, in the same order on each.
func (s *shipment) accounts() (all []*Estimate) {
	var pipeline func(p *Pipeline)
	var operator func(op Operator)
	operator = func(op Operator) {
		all = append(all, op.estimate())
		n := nestOf(op)
		switch op := op.(type) {
		case *Transfer:
			if op.In == nil {
				return
			}
		case *HashJoin:
			pipeline(op.Build)
		}
		for _, input := range n.inputs {
			pipeline(input)
		}
		for _, branch := range n.branches {
			for _, step := range *branch {
				operator(step)
			}
		}
	}
	pipeline = func(p *Pipeline) {
		operator(p.Source)
		for _, step := range p.Steps {
			operator(step)
		}
	}
	for _, t := range s.Fragments {
		operator(t)
	}
	for _, l := range s.Lookups {
		all = append(all, l.account)
	}
	return all
}

func (p *party) work() NodeWork {
	w := NodeWork{Name: p.nodes.Names[p.self], PeakMemoryBytes: int64(p.e.budget.Peak())}
	for i := range p.traffic {
		w.SentBytes, w.ReceivedBytes = w.SentBytes+p.traffic[i].sent.Load(), w.ReceivedBytes+p.traffic[i].received.Load()
	}
	p.e.actuals.mu.Lock()
	defer p.e.actuals.mu.Unlock()
	for _, a := range p.e.actuals.of {
		w.Time += time.Duration(a.nanos.Load())
	}
	return w
}

// report sends a guest's figures to the coordinator.
func (p *party) report(*crew) error {
	message, w := newMessage(figuresMessage, 0), p.work()
	for _, n := range []int64{int64(w.Time), w.SentBytes, w.ReceivedBytes, w.PeakMemoryBytes} {
		message = binary.AppendUvarint(message, uint64(n))
	}
	for _, op := range p.accounts() {
		a := p.e.actuals.account(op)
		memory, spilled := p.e.actuals.held(a)
		a.remoteMemory.Store(memory)
		a.remoteSpilled.Store(spilled)
		for _, counter := range a.counters() {
			message = binary.AppendUvarint(message, uint64(counter.Load()))
		}
	}
	p.send(p.Coordinator, message)
	return nil
}

// collectFigures adds those of the nodes that have taken part to the coordinator's.
func (p *party) collectFigures(w *worker) error {
	var asked []int
	for node := range p.traffic {
		if p.traffic[node].sent.Load() > 0 {
			asked = append(asked, node)
			p.send(node, newMessage(reportMessage, 0))
		}
	}
	if err := p.await(w, func() bool { return len(p.figures) == len(asked) }); err != nil {
		return err
	}
	all := p.e.actuals
	all.nodes = []NodeWork{p.work()}
	for _, node := range asked {
		in := reader(p.figures[node])
		next := func() int64 { return int64(in.uvarint()) }
		all.nodes = append(all.nodes, NodeWork{p.nodes.Names[node], time.Duration(next()), next(), next(), next()})
		for _, op := range p.accounts() {
			for _, counter := range all.account(op).counters() {
				counter.Add(next())
			}
		}
	}
	return nil
}

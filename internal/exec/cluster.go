package exec

import (
	"context"
	"errors"
)

// ErrNodeLost is wrapped by the error of a run that could not go on without a node.
var ErrNodeLost = errors.New("a node of the cluster was lost")

// Cluster is the nodes that one run of a plan may use. All can read its snapshot.
type Cluster interface {
	// Placement returns the nodes, and which of them this is.
	Placement() (nodes *Placement, self int)
	// Connect returns the exchange of a run that this node coordinates. It hands the shipment to [NewGuest] on each
	// node that a message is sent to, and ends the guests when ctx ends.
	Connect(ctx context.Context, shipment []byte, r Receiver) Exchange
}

// Exchange carries the messages of one run. Those from one node to another arrive in order.
type Exchange interface {
	// Send waits only for the network, and may keep the message. If it fails, so does the [Receiver].
	Send(node int, message []byte)
	// Close ends the run on the other nodes. It is called once its context has ended.
	Close()
}

// Receiver is one node's end of an [Exchange]. Its methods are safe for concurrent use, and never wait.
type Receiver interface {
	// Receive takes a message over.
	Receive(from int, message []byte)
	Fail(err error)
}

// NodeTuning is the part of [Tuning] that is about clusters.
type NodeTuning struct {
	// PartitionTerms is the size of a partition, and is rounded down to a power of two.
	PartitionTerms int
	// FewRows is the most rows that are not worth other nodes, whatever is done with them.
	FewRows int
	// QueueBytes is how much may wait between two nodes on one edge. With 1 that is one message.
	QueueBytes int
	// KeepRepeats sends a key to be looked up as often as it occurs.
	KeepRepeats bool
}

// connect makes this node the coordinator of an execution. The function that it returns ends the other nodes' part.
func (e *execution) connect() (disconnect func()) {
	s := e.plan.shipment
	nodes, self := s.cluster.Placement()
	// The deadline stays here. A node that knew it could hang up just before it, and would be taken for lost.
	ctx, cancel := context.WithCancel(context.WithoutCancel(e.ctx))
	release := context.AfterFunc(e.ctx, cancel)
	p := newParty(e, s, nodes, self)
	p.exchange = s.cluster.Connect(ctx, s.encoded(e.actuals != nil), p)
	return func() {
		release()
		cancel()
		p.close()
		p.exchange.Close()
	}
}

package exchange

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
)

var errOver = errors.New("the query is over")

// task is this node's part in one run. It is an [exec.Exchange].
type task struct {
	service *Service
	id      string
	ctx     context.Context
	cancel  context.CancelCauseFunc
	// release stops its watch on the service's end.
	release func() bool
	// unclaimed ends a task whose coordinator never comes.
	unclaimed *time.Timer
	failed    sync.Once
	readers   sync.WaitGroup

	// On a guest these are set before ready is closed. From is this node, and only the coordinator has the shipment.
	ready chan struct{}
	heading
	coordinator int
	shipment    []byte
	receiver    exec.Receiver

	mu     sync.Mutex
	links  []*link // that it writes to, by node
	closed bool
	used   bool
}

func (s *Service) newTask(ctx context.Context, id string) *task {
	t := &task{service: s, id: id, ready: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	return t
}

// isOwn reports whether this node coordinates the run.
func (t *task) isOwn() bool { return t.unclaimed == nil }

// Send implements [exec.Exchange].
func (t *task) Send(node int, message []byte) {
	t.service.sent.Add(int64(len(message)))
	t.mu.Lock()
	if t.links[node] == nil {
		t.links[node] = new(link)
	}
	l := t.links[node]
	t.mu.Unlock()
	// gRPC's writer needs two turns to send a short message. On busy cores each would come only after a quantum.
	defer runtime.Gosched()
	defer runtime.Gosched()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stream == nil && t.ctx.Err() == nil {
		if err := t.open(node, l); err != nil {
			t.lose(node, err)
		}
	}
	if l.stream != nil {
		_ = l.writeLocked(messageFrame, message) // Its reader finds out why it broke.
	}
}

// open is called under the link's lock.
func (t *task) open(node int, l *link) error {
	conn, _, err := t.service.Peers.Conn(t.Names[node])
	if err != nil {
		return err
	}
	stream, err := conn.NewStream(t.ctx, &streamDesc, "/"+serviceName+"/"+streamDesc.StreamName, grpc.CallContentSubtype(codecName))
	if err != nil {
		return err
	}
	l.stream = stream
	if !t.isOwn() {
		_ = l.writeLocked(headingFrame, marshal(heading{Run: t.id, From: t.From}))
	} else if l.writeLocked(headingFrame, marshal(t.heading)) == nil {
		_ = l.writeLocked(messageFrame, t.shipment)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.used && t.isOwn() {
		t.service.runs.Add(1)
	}
	if t.used = true; !t.closed {
		t.readers.Go(func() { t.listen(node, l) })
	}
	return nil
}

// listen hands a link's messages over until it breaks.
func (t *task) listen(node int, l *link) {
	for {
		f, err := l.read()
		switch {
		case err != nil:
			t.lose(node, err)
			return
		case f.kind == messageFrame:
			t.service.received.Add(int64(len(f.data)))
			t.receiver.Receive(node, f.data)
		default:
			reported := new(failure)
			if f.kind != failureFrame || json.Unmarshal(f.data, reported) != nil || reported.Node < 0 || reported.Node >= len(t.Names) {
				reported = &failure{Node: node, Text: errFrame.Error()}
			}
			t.fail(reported)
		}
	}
}

func (t *task) lose(node int, cause error) { t.fail(&failure{Node: node, Text: cause.Error()}) }

// fail reports the first failure of a run that is not over.
func (t *task) fail(f *failure) {
	if t.ctx.Err() != nil {
		return
	}
	t.failed.Do(func() {
		if f.name = t.Names[f.Node]; t.isOwn() && errors.Is(f, exec.ErrNodeLost) {
			t.service.shun(f.name, f)
		}
		if t.receiver.Fail(f); t.isOwn() {
			t.cancel(f) // A sender may be waiting for the node that is lost.
		}
	})
}

// Close implements [exec.Exchange].
func (t *task) Close() {
	t.cancel(errOver)
	t.release()
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.readers.Wait()
	t.service.bury(t)
}

// accept serves a stream that another node has opened.
func (s *Service) accept(stream grpc.ServerStream) error {
	l, h := &link{stream: stream}, heading{}
	data, err := l.readKind(headingFrame)
	if err != nil {
		return err
	} else if json.Unmarshal(data, &h) != nil || h.From < 0 || h.Names != nil && h.From >= len(h.Names) {
		return errFrame
	}
	t := s.attach(h.Run)
	if t == nil {
		return errOver
	}
	defer s.running.Done()
	if h.Names != nil {
		return t.host(stream.Context(), h, l)
	}
	select {
	case <-t.ready:
	case <-t.ctx.Done():
		return errOver
	case <-stream.Context().Done():
		if t.unclaimed.Stop() {
			t.Close()
		}
		return errOver
	}
	if h.From >= len(t.Names) {
		return errFrame
	}
	go t.listen(h.From, l) // It ends when the stream does, which is when this returns.
	<-t.ctx.Done()
	return errOver
}

// host runs this node's part for as long as the coordinator's stream lasts.
func (t *task) host(ctx context.Context, h heading, l *link) error {
	s := t.service
	if !t.unclaimed.Stop() {
		return errOver
	}
	defer t.Close()
	defer context.AfterFunc(ctx, func() { t.cancel(errOver) })()
	// The run may have a node that has only just joined, or come back as a new process.
	err := s.Peers.CatchUp(t.ctx, h.Newest)
	if _, alive, err := s.Peers.Conn(h.Names[h.From]); err == nil {
		defer context.AfterFunc(alive, func() { t.cancel(context.Cause(alive)) })()
	}
	nodes := &attempt{s, h.Version, s.place(h.Names)}
	_, self := nodes.Placement()
	if self < 0 {
		return errFrame
	}
	t.heading, t.coordinator, t.links = h, h.From, make([]*link, len(h.Names))
	t.From, t.links[h.From] = self, l
	if err == nil {
		err = t.run(nodes, l)
	}
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	// Its streams to the others stay open until the coordinator has heard why, so that they blame nobody else.
	_ = l.write(failureFrame, marshal(failureOf(err, self)))
	<-t.ctx.Done()
	return errOver
}

func (t *task) run(a *attempt, l *link) error {
	shipment, err := l.readKind(messageFrame)
	if err != nil {
		return err
	}
	snapshot, err := t.service.At(t.ctx, a.version)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	budget := t.service.Budget.Child()
	defer budget.Close()
	guest, err := plan.NewGuest(t.ctx, shipment, snapshot, budget, exec.Host{Threads: t.service.Threads, Nodes: a.nodes, Self: t.From, Exchange: t})
	if err != nil {
		return err
	}
	t.receiver = guest
	close(t.ready)
	go t.listen(t.coordinator, l)
	return guest.Wait()
}

package exchange

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/weft/weft/internal/cluster/wait"
)

// A node hears of a run only with the first message to it, which may come at any time. So one that is about to stop
// cannot tell from its own tasks that nobody needs it, and asks the coordinators.
//
// A coordinator answers once the node is no longer usable, and after that none of its runs has the node. A run is
// listed before it checks that its nodes are still usable, so either the answer waits for it or it starts again.

const leavePause = 5 * time.Millisecond

var errUnusable = errors.New("it no longer takes work")

// Leave returns when this node has no part in any run, and the members have none that might yet give it one. Those
// must be about to learn that it takes no more work.
func (s *Service) Leave(ctx context.Context, members []string) {
	var asking sync.WaitGroup
	for _, name := range members {
		if conn, _, err := s.Peers.Conn(name); err == nil && name != s.Peers.Self() {
			asking.Go(func() { // One that fails to answer has lost its runs.
				_ = conn.Invoke(ctx, "/"+serviceName+"/"+releaseDesc.MethodName, &frame{data: []byte(s.Peers.Self())}, new(frame), grpc.CallContentSubtype(codecName))
			})
		}
	}
	asking.Wait()
	for s.Stats().Tasks > 0 && wait.For(ctx, leavePause) { //nolint:revive // the condition does the work
	}
}

var releaseDesc = grpc.MethodDesc{
	MethodName: "Release",
	Handler: func(service any, ctx context.Context, read func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		var name frame
		if err := read(&name); err != nil {
			return nil, err
		}
		for service.(*Service).needs(string(name.data)) {
			if !wait.For(ctx, leavePause) {
				return nil, ctx.Err()
			}
		}
		return new(frame), nil
	},
}

// needs reports whether a run that this node coordinates, now or later, may send to another.
func (s *Service) needs(name string) bool {
	if slices.Contains(s.Peers.Usable(), name) {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tasks {
		if t.isOwn() && slices.Contains(t.Names, name) {
			return true
		}
	}
	return false
}

// checkUsable fails a run, before it has any rows, if one of its nodes has stopped taking work since it was planned.
func (t *task) checkUsable() {
	usable := t.service.Peers.Usable()
	if node := slices.IndexFunc(t.Names, func(name string) bool { return !slices.Contains(usable, name) }); node >= 0 {
		t.lose(node, errUnusable)
	}
}

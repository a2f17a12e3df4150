package exchange

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
)

// scriptedStream is a stream from another sender that has sent only its heading.
type scriptedStream struct {
	grpc.ServerStream
	ctx    context.Context
	frames []frame
}

func (s *scriptedStream) Context() context.Context { return s.ctx }

func (s *scriptedStream) RecvMsg(m any) error {
	if len(s.frames) == 0 {
		return io.EOF
	}
	*m.(*frame), s.frames = s.frames[0], s.frames[1:]
	return nil
}

func TestTaskWithoutCoordinator(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Options{})
		defer s.Close()
		ended := make(chan error, 4)
		send := func(ctx context.Context, run string, wantTasks int) {
			t.Helper()
			go func() {
				ended <- s.accept(&scriptedStream{ctx: ctx, frames: []frame{{marshal(heading{Run: run, From: 1}), headingFrame}}})
			}()
			if synctest.Wait(); s.Stats().Tasks != wantTasks {
				t.Fatalf("there are %d tasks, want %d", s.Stats().Tasks, wantTasks)
			}
		}
		wantOver := func(senders int) {
			t.Helper()
			if synctest.Wait(); len(ended) != senders || s.Stats().Tasks != 0 {
				t.Fatalf("%d senders were turned away, want %d; %d tasks are left", len(ended), senders, s.Stats().Tasks)
			}
			for range senders {
				if err := <-ended; !errors.Is(err, errOver) {
					t.Error(err)
				}
			}
		}

		send(t.Context(), "a", 1)
		send(t.Context(), "a", 1) // attaches to the first one's
		time.Sleep(planWait)
		wantOver(2)
		send(t.Context(), "a", 0) // meets the tombstone
		wantOver(1)

		ctx, leave := context.WithCancel(t.Context())
		send(ctx, "b", 1)
		leave()
		wantOver(1)
	})
}

package exchange_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/weft/weft/internal/cluster/exchange/exchangetest"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/store"
)

// failures is the receiver of a run that sends nothing.
type failures chan error

func (failures) Receive(int, []byte) {}
func (f failures) Fail(err error)    { f <- err }

func TestLeavingWaitsForRunsThatHaveNotSentYet(t *testing.T) {
	c := exchangetest.Start(t, 2)
	coordinator, leaving := c.Nodes[0], c.Nodes[1]
	coordinator.Origin = func(*store.Snapshot) (store.Version, *plan.Nodes) { return store.Version{}, new(plan.Nodes) }
	left := make(chan struct{})
	go func() {
		defer close(left)
		leaving.Leave(t.Context(), coordinator.Peers.Usable())
	}()
	wantStaying := func(why string) {
		t.Helper()
		select {
		case <-left:
			t.Fatal("the node has left, though " + why)
		case <-time.After(100 * time.Millisecond):
		}
	}
	wantStaying("the coordinator has not heard that it stops")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed, planned := make(failures, 2), coordinator.Nodes(nil).Cluster
	running := planned.Connect(ctx, []byte("plan"), failed)
	c.Drain(1)
	wantStaying("a run has been placed on it")
	if running.Close(); len(failed) > 0 {
		t.Fatal(<-failed)
	}
	<-left

	defer planned.Connect(ctx, []byte("plan"), failed).Close()
	if len(failed) != 1 || !errors.Is(<-failed, exec.ErrNodeLost) {
		t.Error("a run that was planned before the drain has started on the node")
	}
}

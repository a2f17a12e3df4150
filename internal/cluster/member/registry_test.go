package member

import (
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/cluster/embedded"
	"github.com/weft/weft/internal/testkit"
)

var must = testkit.Must

// await returns when a registry has just these members. If it never does, the test times out.
func await(r *Registry, want ...Member) View {
	v, changed := r.View()
	for ; !slices.Equal(v.Members, want); v, changed = r.View() {
		<-changed
	}
	return v
}

func TestMembership(t *testing.T) {
	etcd, err := embedded.Start(t.TempDir(), embedded.Options{NoSync: true})
	must(t, err)
	defer etcd.Close()
	client, err := catalog.Connect(etcd.URL(), catalog.ConnectOptions{})
	must(t, err)
	defer client.Close()
	// A write to etcd gets a quarter of the lease.
	ctx, opts := t.Context(), Options{Lease: 12 * time.Second, Log: slog.New(slog.DiscardHandler)}
	a, b := Member{Name: "a", Instance: "1", Peer: "a:1"}, Member{Name: "b", Instance: "2", Peer: "b:1"}
	second, err := Join(ctx, client, b, opts)
	must(t, err)
	first, err := Join(ctx, client, a, opts)
	must(t, err)
	defer first.stop()
	if listed, watched := await(first, a, b), await(second, a, b); listed.Newest == 0 || watched.Newest != listed.Newest || min(listed.Heard, watched.Heard) < listed.Newest {
		t.Errorf("the same members have the views %+v and %+v", listed, watched)
	}

	namesake := &Registry{client: client, opts: opts, self: Member{Name: "b", Peer: "b:1", Host: "elsewhere"}}
	if err := namesake.register(ctx); !errors.Is(err, ErrNameTaken) {
		t.Errorf("a second node with the name got %v", err)
	}

	must(t, second.Report(ctx, []byte("figures")))
	if reports, err := Reports(ctx, client); err != nil || len(reports) != 1 || string(reports["b"]) != "figures" {
		t.Errorf("got %q, %v", reports, err)
	}

	// A node whose lease has ended comes back by itself, as it is by then.
	second.writing.Lock()
	_, err = client.Revoke(ctx, second.lease)
	must(t, err)
	await(first, a)
	second.writing.Unlock()
	_ = second.Drain(ctx) // which fails if it is first
	b.Draining = true
	await(first, a, b)

	// After a crash, the next process at the address need not wait for the lease.
	second.stop()
	b.Instance, b.Draining = "3", false
	third, err := Join(ctx, client, b, opts)
	must(t, err)
	await(first, a, b)
	must(t, third.Leave(ctx))
	await(first, a)

	_, err = client.Put(ctx, membersKey+"c", `{"format": 2, "name": "c"}`)
	must(t, err)
	if _, err := List(ctx, client); err == nil {
		t.Error("a member of another format was listed")
	}
}

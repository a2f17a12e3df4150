package peer

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/credentials/insecure"

	"github.com/weft/weft/internal/cluster/member"
	"github.com/weft/weft/internal/testkit"
)

// roster is a list of members of which the first is this node.
type roster struct {
	mu      sync.Mutex
	view    member.View
	changed chan struct{}
}

func (r *roster) Self() member.Member {
	v, _ := r.View()
	return v.Members[0]
}

func (r *roster) View() (member.View, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.view, r.changed
}

func (r *roster) set(members ...member.Member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.changed)
	r.view, r.changed = member.View{Members: members, Heard: r.view.Heard + 1}, make(chan struct{})
}

// transport has no TLS unless it is given secrets, each of which is one letter repeated.
func transport(t *testing.T, letters ...string) Transport {
	made := Transport{Credentials: insecure.NewCredentials(), Patience: 5 * time.Second}
	if len(letters) > 0 {
		var secrets []string
		for _, letter := range letters {
			secrets = append(secrets, strings.Repeat(letter, MinSecretLength))
		}
		var err error
		if made.Credentials, err = MutualTLS(secrets...); err != nil {
			t.Fatal(err)
		}
	}
	return made
}

func serve(t *testing.T, with Transport, name, address string) (member.Member, *Server) {
	listener, err := net.Listen("tcp", address)
	testkit.Must(t, err)
	server := with.NewServer("first " + name)
	t.Cleanup(server.Stop)
	go func() { _ = server.Serve(listener) }()
	return member.Member{Name: name, Instance: "first " + name, Peer: listener.Addr().String()}, server
}

func startPool(t *testing.T, with Transport, members ...member.Member) (*Pool, *roster) {
	r := &roster{view: member.View{Members: members}, changed: make(chan struct{})}
	p, err := NewPool(r, with, members[0].Peer, slog.New(slog.DiscardHandler))
	testkit.Must(t, err)
	t.Cleanup(p.Close)
	p.AwaitFirstHeartbeats()
	return p, r
}

func TestOnlyNodesWithTheSecretAnswerEachOther(t *testing.T) {
	for name, c := range map[string]struct {
		caller, callee []string
		answers        bool
	}{
		"one secret":       {[]string{"a"}, []string{"a"}, true},
		"being changed":    {[]string{"a", "b"}, []string{"b", "a"}, true},
		"unknown caller":   {[]string{"b", "a"}, []string{"a"}, false},
		"unknown callee":   {[]string{"a"}, []string{"b", "a"}, false},
		"plaintext caller": {nil, []string{"a"}, false},
		"plaintext callee": {[]string{"a"}, nil, false},
	} {
		other, _ := serve(t, transport(t, c.callee...), "other", "127.0.0.1:0")
		p, _ := startPool(t, transport(t, c.caller...), member.Member{Name: "self", Peer: other.Peer}, other)
		if answers := len(p.Usable()) == 2; answers != c.answers {
			t.Errorf("%s: answered is %t", name, answers)
		}
	}
	if _, err := MutualTLS("a password"); err == nil {
		t.Error("a short secret was taken")
	}
}

func TestCatchingUpHasALimit(t *testing.T) {
	with := transport(t)
	with.Patience = time.Millisecond
	p, _ := startPool(t, with, member.Member{Name: "self", Peer: "127.0.0.1:0"})
	if err := p.CatchUp(t.Context(), 1); !errors.Is(err, errBehind) {
		t.Errorf("got %v", err)
	}
}

func TestConnectionsEndWithTheirNodes(t *testing.T) {
	with := transport(t, "a")
	a, _ := serve(t, with, "a", "127.0.0.1:0")
	b, server := serve(t, with, "b", testkit.FreeAddress(t).String())
	p, members := startPool(t, with, a, b)
	connect := func() *Conn {
		for !slices.Equal(p.Usable(), []member.Member{a, b}) {
			time.Sleep(time.Millisecond)
		}
		conn, err := p.Conn("b")
		testkit.Must(t, err)
		return conn
	}
	awaitLoss := func(conn *Conn) {
		<-conn.Alive().Done()
		if _, err := p.Conn("b"); !errors.Is(err, ErrGone) || !errors.Is(context.Cause(conn.Alive()), ErrGone) || len(p.Usable()) != 1 {
			t.Errorf("got %v, %v and %v", err, context.Cause(conn.Alive()), p.Usable())
		}
	}

	conn := connect()
	for server.SetFit(false); len(p.Usable()) != 1; {
		time.Sleep(time.Millisecond)
	}
	if p.SetFit(false); len(p.Usable()) != 2 || conn.Alive().Err() != nil {
		t.Error("an unfit node avoids another")
	}
	p.SetFit(true)
	server.Stop()
	if awaitLoss(conn); !slices.Equal(p.Silent(), []string{"b"}) {
		t.Errorf("the silent nodes are %q", p.Silent())
	}
	serve(t, with, "b", b.Peer)
	conn = connect()

	draining := b
	draining.Draining = true
	members.set(a, draining)
	testkit.Must(t, p.CatchUp(t.Context(), 1))
	if err := conn.Alive().Err(); err != nil || len(p.Usable()) != 1 {
		t.Errorf("a node that drains is still usable, or has lost its connection: %v", err)
	}
	members.set(a)
	awaitLoss(conn)

	// The process at the address is not the member.
	b.Instance = "second b"
	if p, _ = startPool(t, with, a, b); len(p.Usable()) != 1 {
		t.Error("another process passed for the member")
	}
}

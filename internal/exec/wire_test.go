package exec

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
)

func emptyEnv(t testing.TB) *expr.Env {
	budget := batch.NewBudget(64 << 20).Child()
	t.Cleanup(budget.Close)
	empty, err := dict.Open()
	if err != nil {
		t.Fatal(err)
	}
	return &expr.Env{Terms: dict.NewTerms(empty, dict.Added{}, budget), Budget: budget}
}

func emptyNode(t testing.TB) (*run, packer) {
	e := (&Plan{Env: emptyEnv(t), Query: new(sparql.Query)}).newExecution(context.Background(), nil)
	e.party = &party{shipment: &shipment{Partitions: partitioning{Added: e.plan.Env.Terms.Added()}}}
	r := e.scope(new(halt))
	return r, newPacker(r)
}

// FuzzRows packs rows that are made of the input, and then takes the input itself for a message.
func FuzzRows(f *testing.F) {
	f.Add([]byte("\x02\x00\x01\x01a\x80\x80\x80\x80\x80\x80\x80\x80\x02\x00\x05\x01\x01\x0212345678"))
	f.Add([]byte{0, 1, 2, 3, 4, 5, 6, 7, 200, 9})
	f.Fuzz(func(t *testing.T, data []byte) {
		here, from := emptyNode(t)
		there, to := emptyNode(t)
		sent, received := newTable(here, []Var{0, 1}), newTable(there, []Var{0, 1})
		sent.setRows(len(data) / 2)
		var want []string
		for i, b := range data[:2*sent.rows] {
			key := termkey.Append(nil, termkey.String, string(data[i:min(i+int(b%5), len(data))]))
			id := [...]batch.ID{batch.Unbound, batch.Number(batch.Integer, int64(b)<<(b/8)), from.terms.Intern(key), from.terms.Hold(key)}[b%4]
			sent.cols[i%2][i/2], want = id, append(want, string(from.terms.Key(id)))
		}
		message := reader(from.packAll(nil, sent))
		to.unpack(&message, received)
		var got []string
		for i := range 2 * received.rows {
			got = append(got, string(to.terms.Key(received.cols[i%2][i/2])))
		}
		if !slices.Equal(got, want) || len(message) > 0 {
			t.Fatalf("got %q, want %q, and %d bytes are left", got, want, len(message))
		}

		message = data
		if err := batch.Guard(func() error { to.unpack(&message, received); return nil }); err != nil && !errors.Is(err, errMalformed) {
			t.Fatal(err)
		}
	})
}

// FuzzShipment checks that no bytes crash a node or make it take much memory.
func FuzzShipment(f *testing.F) {
	env, view := emptyEnv(f), new(index.Table)
	filter := &Filter{Cond: Expr{Source: &sparql.Call{Op: sparql.OpBound, Args: []sparql.Expr{Var(0)}}, Reads: VarsOf(0)}}
	in := &Pipeline{Source: &Scan{Access: Access{View: view, Order: "SPO", Vars: []Var{0, 1, 2}}}, Steps: []Step{filter}}
	s := &shipment{Variables: 3, Edges: 1, Fragments: []*Transfer{{In: in, Vars: VarsOf(1)}}}
	s.encode(env, map[index.View]ViewName{view: {}})
	nodes := NewPlacement([]string{"a", "b"})
	host := func(t testing.TB, data []byte) error {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		g, err := NewGuest(ctx, data, Host{Env: emptyEnv(t), Open: func(ViewName) index.View { return view }, Nodes: nodes, Self: 1})
		if err != nil {
			return err
		}
		return g.Wait()
	}
	if err := host(f, s.bytes); !errors.Is(err, context.Canceled) {
		f.Fatal(err)
	}
	f.Add(s.bytes)
	f.Fuzz(func(t *testing.T, data []byte) {
		if host(t, data) == nil {
			t.Error("a guest ended without a cause")
		}
	})
}

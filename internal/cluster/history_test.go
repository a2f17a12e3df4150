//go:build unix

package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/weft/weft/internal/cluster/clustertest"
)

// outcome is what a client knows of a request.
type outcome string

const (
	done    outcome = "done"
	refused outcome = "refused" // a 503, or no connection: it must have had no effect
	unknown outcome = "unknown" // a 504, or a broken connection
)

// outcomeOf fails the test for a status that no outage excuses.
func outcomeOf(t testing.TB, n *clustertest.Node, err error) outcome {
	t.Helper()
	reply, answered := errors.AsType[*clustertest.StatusError](err)
	broken, _ := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return done
	case broken != nil && broken.Op == "dial":
		return refused
	case answered && reply.Status == http.StatusServiceUnavailable && reply.Header.Get("Retry-After") != "":
		return refused
	case answered && reply.Status != http.StatusGatewayTimeout:
		t.Errorf("%s: %v", n.Name, err)
	}
	return unknown
}

// register is one value in the database, with the history of all that was tried on it.
type register struct {
	t       testing.TB
	subject string
	latest  atomic.Int64 // a value that it has had lately, so that some swaps succeed
	values  atomic.Int64

	mu      sync.Mutex
	history []porcupine.Operation
}

// A register holds 0 until it is written. A step reads it, writes it, or with a from writes only over that value.
type (
	step   struct{ write, from int64 }
	result struct {
		value   int64 // that a read found
		written bool
		unknown bool
	}
)

var registerModel = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(state, input, output any) (bool, any) {
		value, s, r := state.(int64), input.(step), output.(result)
		switch applies := s.from == 0 || s.from == value; {
		case s.write == 0:
			return r.value == value, value
		case applies: // One that never happened is put after all others.
			return r.written || r.unknown, s.write
		default:
			return !r.written, value
		}
	},
}

var epoch = time.Now()

func (r *register) record(n *clustertest.Node, s step, try func() (result, error)) {
	op := porcupine.Operation{Input: s, Call: int64(time.Since(epoch))}
	res, err := try()
	op.Output, op.Return = res, int64(time.Since(epoch))
	switch known := outcomeOf(r.t, n, err); {
	case known == refused || known == unknown && s.write == 0:
		return
	case known == unknown:
		op.Output, op.Return = result{unknown: true}, math.MaxInt64
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, op)
}

func (r *register) read(ctx context.Context, n *clustertest.Node) {
	r.record(n, step{}, func() (res result, err error) {
		rows, err := n.Query(ctx, prefix+"SELECT ?v { "+r.subject+" :value ?v }")
		if len(rows) > 1 {
			r.t.Errorf("%s has the values %v on %s", r.subject, rows, n.Name)
		} else if len(rows) == 1 {
			res.value, _ = strconv.ParseInt(rows[0], 10, 64)
			r.latest.Store(res.value)
		}
		return res, err
	})
}

func (r *register) write(ctx context.Context, n *clustertest.Node, swap bool) {
	s, where := step{write: r.values.Add(1)}, "OPTIONAL { %[1]s :value ?v }"
	if from := r.latest.Load(); swap && from != 0 {
		s.from, where = from, fmt.Sprintf("%%[1]s :value ?v FILTER(?v = %d)", from)
	}
	r.record(n, s, func() (result, error) {
		inserted, err := n.Change(ctx, fmt.Sprintf(prefix+"DELETE { %[1]s :value ?v } INSERT { %[1]s :value %[2]d } WHERE { "+where+" }", r.subject, s.write))
		return result{written: inserted > 0}, err
	})
}

func (r *register) check() {
	r.t.Helper()
	if verdict := porcupine.CheckOperationsTimeout(registerModel, r.history, time.Minute); verdict != porcupine.Ok {
		r.t.Errorf("the history of %s is %s:\n%+v", r.subject, verdict, r.history)
	}
}

func TestRegisterModelRejectsAStaleRead(t *testing.T) {
	history := []porcupine.Operation{
		{Input: step{write: 1}, Output: result{written: true}, Call: 0, Return: 1},
		{Input: step{write: 2, from: 1}, Output: result{unknown: true}, Call: 2, Return: math.MaxInt64},
		{Input: step{}, Output: result{value: 1}, Call: 3, Return: 4},
		{Input: step{}, Output: result{value: 2}, Call: 5, Return: 6},
		{Input: step{}, Output: result{value: 1}, Call: 7, Return: 8},
	}
	if !porcupine.CheckOperations(registerModel, history[:4]) || porcupine.CheckOperations(registerModel, history) {
		t.Error("the model cannot tell")
	}
}

// ledger is entries that each take the next number. Each has a new blank node, so one that is applied twice shows
// twice. A commit by a writer that has missed another's would repeat a number.
type ledger struct {
	t       testing.TB
	mu      sync.Mutex
	entries []outcome // by ID
}

const emptyLedger = ":ledger :count 0 ."

// add makes an entry along with a further update, which may be empty.
func (l *ledger) add(ctx context.Context, n *clustertest.Node, with string) error {
	l.mu.Lock()
	id := len(l.entries)
	l.entries = append(l.entries, unknown)
	l.mu.Unlock()
	err := n.Update(ctx, fmt.Sprintf(prefix+`DELETE { :ledger :count ?n } INSERT { :ledger :count ?next . [] :id %d ; :number ?next }
		WHERE { :ledger :count ?n BIND(?n + 1 AS ?next) } ; %s`, id, with))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[id] = outcomeOf(l.t, n, err)
	return err
}

// check compares a node's entries with what the clients were told, while none is being added.
func (l *ledger) check(ctx context.Context, n *clustertest.Node) error {
	l.t.Helper()
	rows, err := n.Query(ctx, prefix+"SELECT ?number ?id ?count { ?e :id ?id ; :number ?number . :ledger :count ?count } ORDER BY ?number")
	if err != nil {
		return err
	}
	times := make([]int, len(l.entries))
	for i, row := range rows {
		var number, id, count int
		if _, err := fmt.Fscan(strings.NewReader(row), &number, &id, &count); err != nil || number != i+1 || count != len(rows) {
			l.t.Fatalf("%s has %q as entry %d of %d", n.Name, row, i+1, len(rows))
		}
		times[id]++
	}
	for id, told := range l.entries {
		if times[id] > 1 || told == done && times[id] == 0 || told == refused && times[id] == 1 {
			l.t.Errorf("entry %d was %s, and %s has it %d times", id, told, n.Name, times[id])
		} else if times[id] == 1 {
			l.entries[id] = done // What has been seen must stay.
		}
	}
	return nil
}

// The chain is replaced whole by one of another length, and the rules close it in the same commit.
const chainRules = `
	CONSTRUCT { ?a :reaches ?b } WHERE { ?a :next ?b } ;
	CONSTRUCT { ?a :reaches ?c } WHERE { ?a :reaches ?b . ?b :next ?c }`

// rulesOf returns further rules, which name a town and find who is two steps from someone in it.
func rulesOf(town int) string {
	return fmt.Sprintf(`%s ;
	CONSTRUCT { :rules :about :t%[2]d } WHERE { :ledger :count ?n } ;
	CONSTRUCT { ?a :near ?c } WHERE { ?a :knows ?b . ?b :knows ?c . ?c :town :t%[2]d }`, chainRules, town)
}

func setRules(ctx context.Context, n *clustertest.Node, town int) error {
	_, _, err := n.Send(ctx, http.MethodPut, "/api/namespaces/kb/rules", prefix+rulesOf(town))
	return err
}

func newChain(name string, links int) string {
	var chain strings.Builder
	for i := range links {
		fmt.Fprintf(&chain, ":%[1]s_%[2]d :next :%[1]s_%[3]d . ", name, i, i+1)
	}
	return "DELETE WHERE { ?a :next ?b } ; INSERT DATA { " + chain.String() + "}"
}

func checkClosure(ctx context.Context, t testing.TB, n *clustertest.Node) error {
	t.Helper()
	rows, err := n.Query(ctx, prefix+`SELECT ?links ?pairs ?near ?due {
		{ SELECT (COUNT(*) AS ?links) { ?a :next ?b } } { SELECT (COUNT(*) AS ?pairs) { ?a :reaches ?b } }
		{ SELECT (COUNT(*) AS ?near) { ?a :near ?c } }
		{ SELECT (COUNT(*) AS ?due) { SELECT DISTINCT ?a ?c { :rules :about ?t . ?c :town ?t . ?b :knows ?c . ?a :knows ?b } } } }`)
	if err != nil {
		return err
	}
	var links, pairs, near, due int
	if _, err := fmt.Sscan(strings.Join(rows, "\n"), &links, &pairs, &near, &due); err != nil || len(rows) != 1 ||
		pairs != links*(links+1)/2 || near != due || near == 0 {
		t.Errorf("%s has the links, pairs, near and due %q", n.Name, rows)
	}
	return nil
}

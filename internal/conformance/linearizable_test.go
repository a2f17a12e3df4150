package conformance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"golang.org/x/sync/errgroup"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/testkit"
)

// registers is the whole state of the database in TestLinearizable: a number for each subject.
type registers [3]int

// registerOp is something that a client does to register a, and perhaps b.
type registerOp struct {
	kind        registerOpKind
	a, b, value int
}

type registerOpKind int

const (
	readAll       registerOpKind = iota // a query; gives all registers
	add                                 // an update that reads and writes; gives nothing
	swap                                // a request whose second operation reads what the first wrote
	readAndSet                          // a transaction; gives all registers as they were
	setAndAbandon                       // a transaction that is rolled back, and that nobody may see
	compact
	registerOpKinds
)

var registerModel = porcupine.Model{
	Init: func() any { return registers{} },
	Step: func(state, input, output any) (bool, any) {
		before, op := state.(registers), input.(registerOp)
		after := before
		switch op.kind {
		case add:
			after[op.a] += op.value
		case swap:
			after[op.a], after[op.b] = before[op.b], before[op.a]
		case readAndSet:
			after[op.a] = op.value
		}
		return op.kind != readAll && op.kind != readAndSet || output == before, after
	},
}

// TestLinearizable checks that the operations of concurrent clients fit one order, in which each takes
// effect at a moment between its call and its return.
func TestLinearizable(t *testing.T) {
	const clients, opsPerClient = 6, 60
	for seed := *firstSeed; seed < *firstSeed+*historyCount; seed++ {
		db := must(weft.Open(t.TempDir(), nil))(t)
		t.Cleanup(func() { db.Close() })
		must(db.Update(t.Context(), "INSERT DATA { <x:0> <x:is> 0 . <x:1> <x:is> 0 . <x:2> <x:is> 0 }"))(t)
		var clock atomic.Int64
		var group errgroup.Group
		seen := make([][]porcupine.Operation, clients)
		for client := range clients {
			r := rand.New(rand.NewPCG(seed, uint64(client)))
			group.Go(func() error {
				for range opsPerClient {
					op, call := randomRegisterOp(r), clock.Add(1)
					output, err := op.run(t.Context(), db)
					if err != nil {
						return fmt.Errorf("%+v: %w", op, err)
					}
					seen[client] = append(seen[client], porcupine.Operation{ClientId: client, Input: op, Call: call, Output: output, Return: clock.Add(1)})
				}
				return nil
			})
		}
		testkit.Must(t, group.Wait())
		if all := slices.Concat(seen...); !porcupine.CheckOperations(registerModel, all) {
			t.Fatalf("-seed %d: no order explains %+v", seed, all)
		}
		testkit.Must(t, db.Check(t.Context()))
	}
}

func randomRegisterOp(r *rand.Rand) registerOp {
	order := r.Perm(len(registers{}))
	kind := min(r.IntN(int(registerOpKinds)), r.IntN(int(registerOpKinds))) // mostly reads, and few compactions
	return registerOp{registerOpKind(kind), order[0], order[1], 1 + r.IntN(1000)}
}

func (op registerOp) run(ctx context.Context, db *weft.DB) (read registers, err error) {
	switch op.kind {
	case readAll:
		return readRegisters(db.Query(ctx, selectRegisters))
	case add:
		_, err = db.Update(ctx, setRegister(op.a, "?old + ?value"), weft.Bind("value", op.value))
	case swap:
		_, err = db.Update(ctx, fmt.Sprintf(`
			DELETE { <x:%[1]d> <x:is> ?a } INSERT { <x:%[1]d> <x:is> ?b ; <x:was> ?a } WHERE { <x:%[1]d> <x:is> ?a . <x:%[2]d> <x:is> ?b } ;
			DELETE { <x:%[2]d> <x:is> ?b . ?s <x:was> ?a } INSERT { <x:%[2]d> <x:is> ?a } WHERE { ?s <x:was> ?a . <x:%[2]d> <x:is> ?b }`, op.a, op.b))
	case compact:
		err = db.Compact(ctx)
	default:
		return op.transact(ctx, db)
	}
	return read, err
}

func (op registerOp) transact(ctx context.Context, db *weft.DB) (read registers, err error) {
	abandon := errors.New("abandoned")
	_, err = db.Transact(ctx, func(tx *weft.Tx) (err error) {
		if read, err = readRegisters(tx.Query(ctx, selectRegisters)); err == nil {
			err = tx.Update(ctx, setRegister(op.a, "?value"), weft.Bind("value", op.value))
		}
		if err == nil && op.kind == setAndAbandon {
			return abandon
		}
		return err
	})
	if errors.Is(err, abandon) {
		err = nil
	}
	return read, err
}

func setRegister(register int, expression string) string {
	return fmt.Sprintf("DELETE { <x:%[1]d> <x:is> ?old } INSERT { <x:%[1]d> <x:is> ?new } WHERE { <x:%[1]d> <x:is> ?old BIND(%s AS ?new) }", register, expression)
}

const selectRegisters = "SELECT ?a ?b ?c { <x:0> <x:is> ?a . <x:1> <x:is> ?b . <x:2> <x:is> ?c }"

func readRegisters(result *weft.Rows, err error) (read registers, _ error) {
	if err != nil {
		return read, err
	}
	defer result.Close()
	if !result.Next() {
		return read, errors.Join(errors.New("a register has no value"), result.Err())
	}
	if err = result.Scan(&read[0], &read[1], &read[2]); result.Next() {
		err = errors.New("a register has two values")
	}
	return read, err
}

package replica

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft/internal/cluster/embedded"
	"github.com/weft/weft/internal/store"
)

// onFirstCommit gives the node's next attempt to commit a fate.
func (n *node) onFirstCommit(f fate) {
	var met atomic.Bool
	n.etcd.set(func(ctx context.Context, request *heldTxn) (*clientv3.TxnResponse, error) {
		if request.commits() && !met.Swap(true) {
			return f(ctx, request)
		}
		return request.send(ctx)
	})
}

// writes are the two ways to publish: an entry of the log, and a generation.
var writes = map[string]func(n *node, subject string) error{
	"commit": (*node).insert,
	"load":   func(n *node, subject string) error { return n.load(":" + subject + " :p :o .") },
}

func TestOnlyTheWriterWrites(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a, b := c.add(), c.add()
	if address, self, err := b.Writer(t.Context()); address != "node0" || self || err != nil {
		t.Errorf("the writer is %q, %v, %v", address, self, err)
	}
	for _, err := range []error{b.insert("b"), b.load(":b :p :o ."), b.db.Compact(t.Context()), b.db.SetUnionDefaultGraph(true)} {
		wantIs(t, err, store.ErrNotWriter)
	}
	must(t, a.update("INSERT DATA { [] :p :o }"))
	a.close()
	must(t, c.writer(b).update("INSERT DATA { [] :p :o }"))
	wantSubjects(t, b.db, 2)
}

func TestStaleWriterIsFenced(t *testing.T) {
	t.Parallel()
	for name, write := range writes {
		for _, overtaken := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " overtaken ", overtaken), func(t *testing.T) {
				t.Parallel()
				c := newCluster(t)
				a, b, want := c.add(), c.add(), ""
				a.onFirstCommit(func(_ context.Context, request *heldTxn) (*clientv3.TxnResponse, error) {
					c.expireWriter()
					if c.writer(b); overtaken {
						must(t, write(b, "new"))
						want = "[<x:new>]"
					}
					return request.send(t.Context())
				})
				wantIs(t, write(a, "stale"), store.ErrNotWriter)
				wantRows(t, a.db, subjects, want)
				wantRows(t, b.db, subjects, want)
			})
		}
	}
}

func TestStaleWriterAcknowledgesNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a, b := c.add(), c.add()
	must(t, a.insert("s"))
	// It can still read the head, but has not yet noticed that it was replaced.
	held, err := a.etcd.Txn(t.Context()).Then(clientv3.OpGet("writer")).Commit()
	must(t, err)
	a.etcd.set(func(ctx context.Context, request *heldTxn) (*clientv3.TxnResponse, error) {
		response, err := request.send(ctx)
		if err == nil && len(request.when) == 0 && len(request.then) == 2 && string(request.then[1].KeyBytes()) == "writer" {
			response.Responses[1] = held.Responses[0]
		}
		return response, err
	})
	_, err = c.connect("").Delete(t.Context(), "writer")
	must(t, err)
	must(t, c.writer(b).update("DELETE DATA { :s :p :o }"))
	wantIs(t, a.insert("s"), store.ErrNotWriter) // In its own state that changes nothing, and needs no commit.
}

func TestLostAnswers(t *testing.T) {
	slow(t)
	for name, write := range writes {
		for _, c := range []struct {
			name               string
			arrives, overtaken bool
			want               error
		}{
			{"request lost", false, false, nil},
			{"reply lost", true, false, nil},
			{"request lost and overtaken", false, true, store.ErrNotWriter},
			{"reply lost and overtaken", true, true, nil},
		} {
			t.Run(name+" "+c.name, func(t *testing.T) {
				t.Parallel()
				cluster := newCluster(t)
				cluster.config.Grace = time.Hour
				a, b, want := cluster.add(), cluster.add(), []string{}
				var late *heldTxn
				attempts := 0
				a.etcd.set(func(ctx context.Context, request *heldTxn) (*clientv3.TxnResponse, error) {
					if !request.commits() {
						return request.send(ctx)
					}
					if attempts++; attempts == 1 {
						if late = request; c.arrives {
							_, err := request.send(t.Context())
							must(t, err)
						}
						return nil, errInjected
					}
					// This is done within the second attempt, so that the writer has not given up however long it takes.
					if attempts == 2 && c.overtaken {
						cluster.expireWriter()
						must(t, cluster.writer(b).insert("other"))
						must(t, b.db.Compact(t.Context()))
						want = append(want, "[<x:other>]")
					}
					return request.send(t.Context())
				})
				if wantIs(t, write(a, "own"), c.want); c.want == nil {
					want = append(want, "[<x:own>]")
				}
				if !c.overtaken {
					must(t, a.insert("then"))
					want = append(want, "[<x:then>]")
				}
				if response, err := late.send(t.Context()); err != nil || response.Succeeded {
					t.Errorf("a late copy of the request was not refused: %v", err)
				}
				wantRows(t, a.db, subjects, strings.Join(want, " "))
				wantRows(t, b.db, subjects, strings.Join(want, " "))
			})
		}
	}
}

func TestUnknownOutcome(t *testing.T) {
	slow(t)
	for name, write := range writes {
		for _, arrives := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " arrives ", arrives), func(t *testing.T) {
				t.Parallel()
				c := newCluster(t)
				a, want := c.addImpatient(), "[<x:later>]"
				var late *heldTxn
				a.etcd.set(func(ctx context.Context, request *heldTxn) (*clientv3.TxnResponse, error) {
					if !request.commits() {
						return request.send(ctx)
					}
					if late = request; arrives {
						want = "[<x:doubt>] [<x:later>]"
						_, _ = request.send(ctx)
					}
					return nil, errInjected
				})
				if err := write(a, "doubt"); !errors.Is(err, store.ErrOutcomeUnknown) || errors.Is(err, store.ErrUnavailable) {
					t.Fatalf("got the error %v", err)
				}
				a.etcd.set(nil)
				c.writer()
				if response, err := late.send(t.Context()); err != nil || response.Succeeded {
					t.Errorf("the next term did not fence the request: %v", err)
				}
				eventually(t, func() error { return a.insert("later") })
				wantRows(t, c.add().db, subjects, want)
			})
		}
	}
}

func TestWriterWithoutTheStoreHandsOver(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a, b := c.add(), c.add()
	a.bucket.set(func(op, _ string) error {
		if op == "put" { // The object appears, and the writer does not hear of it.
			return nil
		}
		return errInjected
	})
	wantIs(t, a.insert("failed"), store.ErrUnavailable)
	must(t, c.writer(b).insert("b"))
	_, err := answer(t.Context(), a.db, subjects)
	wantIs(t, err, store.ErrUnavailable)
	a.bucket.set(nil)
	a.awaitRows(subjects, "[<x:b>]")
}

func TestIdleWriterWithoutTheStoreHandsOver(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a, b := c.addImpatient(), c.add()
	a.bucket.set(func(string, string) error { return errInjected })
	must(t, c.writer(b).insert("b"))
}

func TestEtcdAway(t *testing.T) {
	slow(t)
	c := newCluster(t)
	c.realLeases = true
	a, b := c.addImpatient(), c.addImpatient()
	eventually(t, func() error { return c.writer().insert("before") })
	writer, port := c.writer(), c.etcd.Port()
	c.etcd.Close()
	var calls sync.WaitGroup
	var read, written error
	calls.Go(func() { _, read = answer(t.Context(), b.db, subjects) })
	calls.Go(func() { written = writer.insert("during") })
	impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := answer(impatient, a.db, subjects)
	wantIs(t, err, context.DeadlineExceeded)
	calls.Wait()
	wantIs(t, read, store.ErrUnavailable)
	wantIs(t, written, store.ErrUnavailable)

	c.etcd, err = embedded.Start(c.etcdDir, embedded.Options{Port: port, NoSync: true})
	must(t, err)
	eventually(t, func() error { return c.writer().insert("after") })
	for _, n := range c.nodes {
		n.awaitRows(subjects, "[<x:after>] [<x:before>]")
	}
}

func TestCommitsShareAnEntry(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a := c.add()
	const commits = 20
	var submitted, done sync.WaitGroup
	submitted.Add(commits)
	a.bucket.set(func(string, string) error { submitted.Wait(); return nil })
	for i := range commits {
		done.Go(func() {
			tx, err := a.db.Begin(t.Context())
			if err == nil {
				err = tx.Update(t.Context(), fmt.Sprintf("INSERT DATA { <x:s> <x:n> %d }", i))
			}
			if submitted.Done(); err == nil {
				_, err = tx.Commit()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	if entries := c.objects("-log-"); len(entries) > 3 {
		t.Errorf("%d commits took the entries %v", commits, entries)
	}
	wantRows(t, c.add().db, "SELECT (STR(COUNT(*)) AS ?n) { ?s ?p ?o }", `["20"]`)
}

// TestRandomFaults has every node write, merge and read, while requests and replies are lost and leases end.
func TestRandomFaults(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			if t.Parallel(); seed > 0 && testing.Short() {
				t.Skip("it is slow")
			}
			c := newCluster(t)
			c.realLeases = true // Their holders go on for a while after their end.
			c.config.Lease, c.config.Grace, c.config.MergeAfter = 5*time.Second, 20*time.Millisecond, time.Millisecond
			var mu sync.Mutex
			r, outcomes := rand.New(rand.NewPCG(seed, 1)), map[string]error{}
			oneIn := func(n int) bool {
				mu.Lock()
				defer mu.Unlock()
				return r.IntN(n) == 0
			}
			acknowledged := func() (rows []string) {
				mu.Lock()
				defer mu.Unlock()
				for row, err := range outcomes {
					if err == nil {
						rows = append(rows, row)
					}
				}
				return rows
			}
			read := func(n *node) ([]string, error) {
				known := acknowledged()
				rows, err := answer(t.Context(), n.db, subjects)
				if missing := slices.DeleteFunc(known, func(row string) bool { return slices.Contains(rows, row) }); err == nil && len(missing) > 0 {
					t.Errorf("%s does not show %v", n.config.Address, missing)
				}
				return rows, err
			}
			for range 3 {
				n := c.add()
				n.bucket.set(func(string, string) error {
					if oneIn(150) {
						return errInjected
					}
					return nil
				})
				n.etcd.set(func(ctx context.Context, request *heldTxn) (*clientv3.TxnResponse, error) {
					if request.commits() && oneIn(25) {
						c.expireWriter()
					}
					if oneIn(40) {
						return nil, errInjected
					}
					if response, err := request.send(ctx); !oneIn(40) {
						return response, err
					}
					return nil, errInjected
				})
			}
			var clients sync.WaitGroup
			for client := range 6 {
				clients.Go(func() {
					n := c.nodes[client%3]
					for i := 0; len(acknowledged()) < 60 && !t.Failed(); i++ {
						subject, write := fmt.Sprint("c", client, "n", i), writes["commit"]
						if oneIn(8) {
							write = writes["load"]
						}
						err := write(n, subject)
						mu.Lock()
						outcomes["[<x:"+subject+">]"] = err
						mu.Unlock()
						_, readErr := read(n)
						for _, err := range []error{err, readErr} {
							if err != nil && !errors.Is(err, store.ErrUnavailable) && !errors.Is(err, store.ErrOutcomeUnknown) {
								t.Errorf("an error has no type: %v", err)
							}
						}
						time.Sleep(10 * time.Millisecond)
					}
				})
			}
			clients.Wait()
			for _, n := range c.nodes {
				n.bucket.set(nil)
				n.etcd.set(nil)
			}
			eventually(t, func() error { return c.writer().db.Compact(t.Context()) })
			c.realLeases, c.config.Lease = false, time.Minute
			fresh := c.add()
			rows, err := read(fresh)
			must(t, errors.Join(err, fresh.db.Check(t.Context())))
			for _, row := range rows {
				if errors.Is(outcomes[row], store.ErrUnavailable) {
					t.Errorf("%s was committed, and its writer was told: %v", row, outcomes[row])
				}
			}
		})
	}
}

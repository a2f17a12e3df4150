package store

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/internal/vfs/faulty"
)

var errDisk = errors.New("disk failure")

// script takes a database through each kind of durable change, and keeps the states that it may be found in.
type script struct {
	t     *testing.T
	disk  *faulty.FS
	store *Store
	// rules, unless nil, are set early on, and cleared at the end.
	rules []RuleFile

	mu       sync.Mutex
	acked    model
	possible []model // besides that: of a commit under way, or of one that failed and could not be taken back
	hook     func(op, path string) error
	meantime func() // to run once a merge is writing files
	stepDone func(err error)
}

func newScript(t *testing.T, rules []RuleFile) *script {
	s := &script{t: t, rules: rules, disk: faulty.New(), acked: newModel(), stepDone: func(err error) { must(t, err) }}
	s.disk.Before(func(op, path string) error {
		s.mu.Lock()
		meantime := s.meantime
		if strings.Contains(path, "-dict-") {
			s.meantime = nil
		} else {
			meantime = nil
		}
		s.mu.Unlock()
		if meantime != nil {
			meantime()
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.hook(op, path)
	})
	return s
}

func (s *script) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// change runs something that is to have the effect of some writes.
func (s *script) change(all []write, run func() error) {
	next := s.acked.clone()
	next.apply(all...)
	s.changeTo(next, run)
}

func (s *script) setRules(files []RuleFile) {
	if next := s.acked.clone(); s.rules != nil {
		next.ruled = len(files) > 0
		s.changeTo(next, func() error { return s.store.SetRules(s.t.Context(), files, LoadOptions{Threads: 1}, NewReasoner()) })
	}
}

func (s *script) changeTo(next model, run func() error) {
	s.locked(func() { s.possible = append(s.possible, next) })
	err := run()
	if err == nil {
		s.locked(func() { s.acked, s.possible = next, nil })
	}
	s.stepDone(err)
	expect(s.t, s.store, s.acked)
}

func (s *script) commit(all ...write) {
	s.change(all, func() error { return commit(s.t.Context(), s.store, all...) })
}

func (s *script) load(quads []quad) {
	s.change(writes(opInsert, quads), func() error {
		_, err := s.store.Load(s.t.Context(), LoadOptions{Threads: 1}, feed(quads))
		return err
	})
}

func (s *script) open() {
	for s.store = nil; s.store == nil; {
		var err error
		s.store, err = open(newFolder(s.disk, testDir), Options{Create: true}, manual)
		s.stepDone(err)
	}
	s.store.SetReasoner(NewReasoner())
	found := currentModel(s.t, s.store)
	if !s.allows(found) {
		s.t.Fatalf("reopening found %v, want %v", found, s.acked)
	}
	s.locked(func() { s.acked, s.possible = found, nil })
}

func (s *script) allows(m model) bool {
	return m.equal(s.acked) || slices.ContainsFunc(s.possible, m.equal)
}

func (s *script) run() {
	quads := shape{30, 3, 1, false}.quads(rand.New(rand.NewPCG(3, 0)), 110)
	s.open()
	s.load(append(quads[:60:60], numbered(101), same(101, 102)))
	s.setRules(s.rules)
	s.commit(write{opInsert, numbered(1)}, write{opInsert, same(1, 102)})
	s.commit(append(writes(opDelete, quads[:5]), write{opCreate, quad{3: key(termkey.IRI, "empty")}})...)
	s.load([]quad{numbered(2)})
	s.stepDone(s.store.Close())
	s.open()
	s.commit(write{opInsert, numbered(3)}, write{opInsert, same(3, 103)})
	s.locked(func() {
		s.meantime = func() {
			s.commit(write{opDelete, numbered(1)}, write{opInsert, numbered(4)}, write{opDelete, same(101, 102)}, write{opInsert, same(4, 3)})
		}
	})
	s.stepDone(s.store.Compact(s.t.Context()))
	s.locked(func() { s.meantime = nil })
	s.commit(write{opInsert, numbered(5)})
	s.commit(append(writes(opInsert, quads[60:]), write{opInsert, numbered(6)}, write{opDelete, numbered(6)})...)
	s.commit(write{opInsert, numbered(7)}, write{opClear, quad{}})
	s.setRules(nil)
	s.stepDone(s.store.Close())
}

// checkCrash opens what a crash leaves. That must hold a state that is allowed, and keep it through a further
// commit and a power cut.
func (s *script) checkCrash(r *rand.Rand, keep float64) error {
	disk := s.disk.Crash(r, keep)
	var want model
	for round := range 2 {
		store, err := open(newFolder(disk, testDir), Options{Create: true}, manual)
		if err != nil {
			return err
		}
		defer store.Close()
		store.SetReasoner(NewReasoner())
		found, err := modelOf(store.head)
		if err != nil || round == 0 && !s.allows(found) || round == 1 && !found.equal(want) {
			return errors.Join(err, fmt.Errorf("opening %d found %v, after %v were acknowledged", round+1, found, s.acked))
		}
		if want = found; round == 0 {
			last := write{opInsert, numbered(99)}
			want.apply(last)
			if err := commit(s.t.Context(), store, last); err != nil {
				return err
			}
			disk = disk.Crash(r, 0)
		}
	}
	return nil
}

func TestCrashAtEveryStep(t *testing.T)               { crashAtEveryStep(t, nil, 0, 0.5, 0.9, 1) }
func TestCrashAtEveryStepWithRules(t *testing.T)      { crashAtEveryStep(t, testRules, 0, 0.7) }
func TestCrashAtEveryStepWithEqualTerms(t *testing.T) { crashAtEveryStep(t, equalityRules, 0.7) }

func crashAtEveryStep(t *testing.T, rules []RuleFile, keeps ...float64) {
	skipIfShort(t)
	r, s, steps := rand.New(rand.NewPCG(1, 0)), newScript(t, rules), 0
	s.hook = func(op, path string) error {
		steps++
		for _, keep := range keeps {
			if err := s.checkCrash(r, keep); err != nil {
				t.Errorf("a crash before step %d, %s %s, that keeps %v: %v", steps, op, path, keep, err)
			}
		}
		return nil
	}
	s.run()
	t.Log(steps, "steps")
}

// TestFailureAtEveryStep fails one operation, or all from that one until the change that it is part of has ended.
func TestFailureAtEveryStep(t *testing.T) {
	stride := 1
	if testing.Short() {
		stride = 7
	}
	for _, lasting := range []bool{false, true} {
		t.Run(fmt.Sprint("lasting ", lasting), func(t *testing.T) {
			t.Parallel()
			for n, reached := 1, true; reached && !t.Failed(); n += stride {
				reached = failStep(t, n, lasting, nil)
			}
		})
	}
}

var failEachStep = flag.Bool("each-step", false, "with rules, fail each step of the script and not each ninth")

func TestFailureWithRules(t *testing.T) {
	stride := 9
	if *failEachStep {
		stride = 1
	}
	for n := 1; failStep(t, n, n%2 == 0, testRules) && !t.Failed() && !testing.Short(); {
		n += stride
	}
}

func failStep(t *testing.T, n int, lasting bool, rules []RuleFile) (reached bool) {
	r, s, steps, failing := rand.New(rand.NewPCG(uint64(n), 0)), newScript(t, rules), 0, false
	s.hook = func(string, string) error {
		if steps++; steps == n || failing {
			reached, failing = true, lasting
			return errDisk
		}
		return nil
	}
	check := func() {
		for _, keep := range []float64{0, 0.5, 1} {
			if err := s.checkCrash(r, keep); err != nil {
				t.Errorf("a crash after step %d failed, that keeps %v: %v", n, keep, err)
			}
		}
	}
	s.stepDone = func(err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if failing = false; err == nil {
			return
		}
		if !errors.Is(err, errDisk) {
			t.Fatalf("failing step %d gave %v", n, err)
		}
		if !lasting { // One failure leaves no doubt.
			s.possible = nil
		}
		check()
	}
	s.run()
	if err := s.checkCrash(r, 0); err != nil {
		t.Errorf("at the end, after step %d failed: %v", n, err)
	}
	return reached
}

// A backup that was cut short is no database, and one that failed leaves room for the next.
func TestBackupFailsOrCrashesAtEveryStep(t *testing.T) {
	s, want := OpenMemory(), newModel()
	defer s.Close()
	r := rand.New(rand.NewPCG(1, 0))
	checkCrash := func(disk *faulty.FS, keep float64, acked bool) {
		copied, err := openForReading(newFolder(disk.Crash(r, keep), testDir))
		if err == nil {
			defer copied.Close()
			var got model
			if got, err = modelOf(copied.head); !got.equal(want) {
				t.Errorf("a backup holds %v, want %v", got, want)
			}
		}
		if err != nil && (acked || !errors.Is(err, ErrNoDatabase)) {
			t.Error(err)
		}
	}
	mustLoad(t, s, someQuads(1)[:40])
	want.apply(writes(opInsert, someQuads(1)[:40])...)
	for _, pending := range [][]write{nil, {{opInsert, numbered(1)}, {opDelete, someQuads(1)[0]}}} {
		must(t, commit(t.Context(), s, pending...))
		want.apply(pending...)
		for n, steps := 0, 0; n <= steps; n++ {
			var mu sync.Mutex
			disk := faulty.New()
			steps = 0
			disk.Before(func(string, string) error {
				mu.Lock()
				defer mu.Unlock()
				if steps++; n == 0 {
					checkCrash(disk, 0.5, false)
					checkCrash(disk, 0.9, false)
				} else if steps == n {
					return errDisk
				}
				return nil
			})
			if err := s.backUp(t.Context(), newFolder(disk, testDir)); err != nil {
				checkCrash(disk, 0.5, false)
				must(t, s.backUp(t.Context(), newFolder(disk, testDir)))
			}
			checkCrash(disk, 0, true)
		}
	}
}

// Each transaction adds the next number, so it builds on commits that may yet fail.
func TestSharedSyncsThatFail(t *testing.T) {
	disk, l := faulty.New(), manual
	l.minMerge, l.quiet = 50, 1
	s := openOn(t, disk, l)
	var operations, acked atomic.Int64
	disk.Before(func(_, path string) error {
		if strings.Contains(path, "-log-") && operations.Add(1)%23 == 0 {
			return errDisk
		}
		return nil
	})
	addNext := func() error {
		tx, err := s.Begin(t.Context())
		if err != nil {
			return err
		}
		_ = write{opInsert, numbered(tx.tables[SPO].Len())}.to(tx)
		_, err = tx.Commit()
		return err
	}
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 150 {
				if err := addNext(); err == nil {
					acked.Add(1)
				} else if !errors.Is(err, errDisk) {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	want := newModel()
	for i := range int(acked.Load()) {
		want.apply(write{opInsert, numbered(i)})
	}
	if len(want.quads) == 0 || len(want.quads) == 8*150 {
		t.Fatalf("%d commits were acknowledged", len(want.quads))
	}
	expect(t, s, want)
	expect(t, openOn(t, disk.Crash(rand.New(rand.NewPCG(1, 0)), 0), manual), want)
}

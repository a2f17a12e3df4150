package exec

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/batch"
)

const (
	// morselCost is the nanoseconds of work that a morsel should hold: enough to hide the cost of
	// starting one, and little enough that workers finish together.
	morselCost = 100_000
	// helperDelay is how long a caller works alone when little work was expected. Waking a core takes
	// about as long.
	helperDelay = 40 * time.Microsecond
)

// crew is the workers that fill one final sink: the output, or a table that an operator is gathering.
type crew struct {
	// run is the scope of the final sink.
	run *run
	halt
	// strand is the goroutine that runs the crew, and is its first worker.
	strand *strand
	// ordered says that deliveries are made in morsel order.
	ordered bool
	// hurried says that the consumer may want only the first rows, so helpers start late.
	hurried bool
	// insistent crews start helpers whether or not a core is free.
	insistent bool

	seats   []*seat // the caller's first
	morsels int     // handed out by earlier jobs

	mu      sync.Mutex
	changed sync.Cond
	helpers int
	mailbox
}

// seat is one goroutine's place in a crew.
type seat struct {
	crew   *crew
	strand *strand
	id     int
	active bool // guarded by crew.mu
	// morsel numbers the one in hand, across everything that feeds the crew.
	morsel int
	// toCome is the work that its source has left, as a multiple of what it has done.
	toCome float64
	// atMorselEnd is called from last to first, which is upstream to downstream.
	atMorselEnd []func() error
	// flush, unless nil, passes on what waits at the final sink. It is called once in each quantum.
	flush   func() error
	flushed time.Duration
}

// worker is a seat as the operators of one scope see it.
type worker struct {
	*run
	*seat
}

func newCrew(r *run, parent *halt, caller *strand) *crew {
	c := &crew{run: r, strand: caller, seats: make([]*seat, r.threads)}
	c.parent, c.changed.L = parent, &c.mu
	c.seats[0] = &seat{crew: c, strand: caller}
	return c
}

func (w *worker) in(r *run) *worker {
	if r == w.run {
		return w
	}
	return &worker{r, w.seat}
}

// child returns a crew that the worker runs in the middle of a morsel.
func (w *worker) child() *crew { return newCrew(w.run, &w.crew.halt, w.strand) }

// errEnough is wrapped by the reasons to stop some work that are no failure of the query.
var errEnough = errors.New("no more rows are wanted")

// fail stops the crew. A failure stops the whole query at once, and the first is the one reported.
func (c *crew) fail(err error) {
	if c.stop(err) && !errors.Is(err, errEnough) {
		c.run.plan.outcome.stop(err)
	}
}

// proceed returns the reason to stop, if there is one. Whatever makes batches asks once for each, and may
// have to wait here for its turn.
func (w *worker) proceed() error {
	now := clock()
	if w.flush != nil && now > w.flushed+quantum {
		w.flushed = now
		if err := w.flush(); err != nil {
			return err
		}
	}
	w.takeTurns(now)
	return w.crew.stopped()
}

// job is the morsels of one source.
type job struct {
	run       *run
	next      atomic.Int64
	end, most int
	do        func(w *worker, morsel int) error
}

func (c *crew) work(j *job, cost float64) error {
	caller := &worker{j.run, c.seats[0]}
	alone := c.run.plan.Tuning.MorselRows == 0 && (c.hurried || cost < 2*morselCost)
	var began time.Duration
	if alone && j.end > 2 {
		began = clock()
	}
	c.guard(func() error {
		for {
			if left := j.end - int(j.next.Load()); left > 1 && j.most > 1 {
				if alone = alone && (j.end <= 2 || clock()-began < helperDelay); !alone {
					c.recruit(j, min(left, j.most)-1)
				}
			}
			if more, err := caller.step(j); !more || err != nil {
				return err
			}
			if err := c.deliverReady(); err != nil {
				return err
			}
		}
	})
	c.guard(c.awaitHelpers)
	c.dismissHelpers()
	c.morsels += j.end
	return c.stopped()
}

// guard records the failure of f, so that the other workers stop.
func (c *crew) guard(f func() error) {
	if err := batch.Guard(f); err != nil {
		c.fail(err)
	}
}

// step does the next morsel, and reports whether there was one.
func (w *worker) step(j *job) (bool, error) {
	if int(j.next.Load()) >= j.end {
		return false, nil
	}
	if err := w.proceed(); err != nil {
		return false, err
	}
	morsel := int(j.next.Add(1)) - 1
	if morsel >= j.end {
		return false, nil
	}
	if w.morsel, w.toCome = w.crew.morsels+morsel, 1; !w.crew.hurried {
		w.toCome = (float64(j.end-morsel) - 0.5) / (float64(morsel) + 0.5)
	}
	if err := j.do(w, morsel); err != nil {
		return false, err
	}
	for _, finish := range slices.Backward(w.atMorselEnd) {
		if err := finish(); err != nil {
			return false, err
		}
	}
	w.crew.closeLane(w.morsel)
	return true, nil
}

// recruit starts helpers, until there are as many as wanted.
func (c *crew) recruit(j *job, wanted int) {
	eager := c.insistent || c.run.plan.Tuning.MorselRows > 0
	c.mu.Lock()
	defer c.mu.Unlock()
	for id := 1; id < len(c.seats) && c.helpers < wanted && (eager || cores.spare() > 0); id++ {
		if c.seats[id] == nil {
			c.seats[id] = &seat{crew: c, strand: new(strand), id: id}
		}
		if s := c.seats[id]; !s.active {
			s.active = true
			c.helpers++
			c.run.helped.Store(true)
			cores.take()
			go (&worker{j.run, s}).help(j, eager)
		}
	}
}

func (w *worker) help(j *job, eager bool) {
	c := w.crew
	w.strand.charge(j.run.actual)
	c.guard(func() error {
		for {
			if more, err := w.step(j); !more || err != nil || !eager && cores.spare() < 0 {
				return err
			}
		}
	})
	w.strand.charge(nil)
	cores.give()
	c.mu.Lock()
	defer c.mu.Unlock()
	w.active = false
	c.helpers--
	c.changed.Broadcast()
}

// awaitHelpers delivers what the helpers still produce.
func (c *crew) awaitHelpers() error {
	return c.deliverUntil(func() bool { return c.helpers == 0 })
}

// dismissHelpers waits for the helpers of a crew that has failed, waking those that wait for room.
func (c *crew) dismissHelpers() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.helpers > 0 {
		c.changed.Broadcast()
		c.strand.idle(c.changed.Wait)
	}
}

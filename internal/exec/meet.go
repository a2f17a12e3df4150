package exec

import (
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/simd"
)

// detourBatches is how many batches of paths a [Meet] holds at a time.
const detourBatches = 128

// Meet closes a cycle of four or more patterns from both sides. The input's rows have come some way round it
// from Pivot, and List takes them one step further, to Var. Detour goes the other way round.
//
// It is a hash join on Pivot and Var whose table has the paths of one pivot at a time. So the table stays in
// cache and within a fixed size, where that of all pivots would be far larger than the data.
type Meet struct {
	Estimate
	// Pivot is always bound. Its equal values should come together, since the detour is taken again at each change.
	Pivot Var
	// Detour reads only Pivot. It always binds Binds, of which Var is one.
	Detour []Step
	Binds  []Var
	// List binds Var, in its last column, and nothing else.
	List *IndexJoin
	Var  Var

	shape Joining
	paths []Var // Var, and what else is kept of the detour
}

func (m *Meet) narrow(n need) need {
	for _, v := range m.Binds {
		m.shape.Binds = append(m.shape.Binds, Binding{v, v})
	}
	input, matched := m.shape.narrowOutput(n)
	m.paths = append([]Var{m.Var}, matched.vars.Without(m.Var).List()...)
	narrowSteps(&m.Detour, matched.comparing(m.Var))
	return input.union(m.List.narrow(need{vars: VarsOf(m.Var)})).comparing(m.Pivot)
}

func (m *Meet) nested() nest {
	return nest{branches: []*[]Step{&m.Detour}, builds: []**build{&m.List.build}}
}

func (m *Meet) describe(e *explainer) description {
	detail := "for " + e.vars([]Var{m.Var}) + " with " + e.access(&m.List.Access) + " and the paths from " + e.vars([]Var{m.Pivot})
	return description{name: "meet join", detail: detail, mode: blocked}
}

// meeter is one worker's instance of a [Meet].
type meeter struct {
	*worker
	op     *Meet
	joiner *joiner
	list   prober
	detour sink
	start  *batch.Batch // the detour's one row

	// paths holds all those of the pivot held or, if that is Unbound, some of the present one.
	paths pathTable
	held  batch.ID

	// The rows of input in hand are those from one up to another.
	input    *batch.Batch
	from, to int
	lists    *matches
	m        matches
	found    *table
}

func (m *Meet) open(w *worker, next sink) sink {
	mt := &meeter{
		worker: w, op: m, joiner: newJoiner(w, &m.shape, next), list: prober{worker: w, op: m.List},
		start: w.newBatch(), paths: newPathTable(w.run, m.paths), found: newTable(w.run, m.shape.sources()),
	}
	mt.detour = openSteps(m.Detour, w, w.timed(mt.receive))
	return mt.push
}

func (mt *meeter) push(b *batch.Batch) (err error) {
	if mt.lists, err = mt.list.match(b); err != nil {
		return err
	}
	mt.input = b
	mt.m.fit(mt.run, b.N)
	clear(mt.m.count)
	pivots := column(b, mt.op.Pivot)
	for mt.from = 0; mt.from < b.N; mt.from = mt.to {
		var values uint64
		for mt.to = mt.from; mt.to < b.N && pivots[mt.to] == pivots[mt.from]; mt.to++ {
			values |= mt.lists.count[mt.to]
		}
		if values == 0 {
			continue
		}
		if pivots[mt.from] != mt.held {
			mt.paths.reset()
			mt.held, mt.start.N, mt.start.Cols[mt.op.Pivot] = pivots[mt.from], 1, pivots[mt.from:][:1]
			if err := mt.emit(mt.start, mt.detour); err != nil {
				mt.held = batch.Unbound
				return err
			}
		}
		if err := mt.meet(); err != nil {
			return err
		}
	}
	return mt.flush()
}

// receive takes paths. If they are too many to hold, the rows in hand meet them a part at a time.
func (mt *meeter) receive(b *batch.Batch) error {
	if mt.paths.rows.rows+b.N > detourBatches*mt.batchSize {
		if err := mt.meet(); err != nil {
			return err
		}
		if err := mt.flush(); err != nil {
			return err
		}
		mt.paths.reset()
		mt.held = batch.Unbound
	}
	mt.paths.add(b)
	return nil
}

// meet finds the matches of the rows in hand among the paths that are held.
func (mt *meeter) meet() error {
	for row := mt.from; row < mt.to; row++ {
		if row%simd.ListsAhead == 0 {
			mt.lists.prefetch(row, mt.input.N)
		}
		list := mt.lists.list(row)
		if len(list) == 0 {
			continue
		}
		if len(mt.op.shape.Binds) == 0 {
			mt.m.count[row] = mt.paths.count(list)
			continue
		}
		at := len(mt.paths.picked)
		mt.paths.pick(list)
		mt.m.start[row], mt.m.count[row] = int32(mt.found.rows+at), uint64(len(mt.paths.picked)-at)
		if mt.found.rows+len(mt.paths.picked) >= intersectRows {
			if err := mt.flush(); err != nil {
				return err
			}
		}
	}
	mt.keepPicked()
	return mt.proceed()
}

// keepPicked copies the paths that have matched, before those of another pivot replace them.
func (mt *meeter) keepPicked() {
	if len(mt.paths.picked) == 0 {
		return
	}
	paths := mt.paths.rows
	at := mt.found.extend(len(mt.paths.picked), paths.mult != nil)
	for i, v := range mt.found.vars {
		gather(mt.found.cols[i][at:], paths.cols[slices.Index(paths.vars, v)], mt.paths.picked)
	}
	if paths.mult != nil {
		gather(mt.found.mult[at:], paths.mult, mt.paths.picked)
	}
	mt.paths.picked = mt.paths.picked[:0]
}

func (mt *meeter) flush() error {
	mt.keepPicked()
	mt.m.cols, mt.m.mult = mt.found.cols, mt.found.mult
	err := mt.joiner.join(mt.input, &mt.m)
	clear(mt.m.count)
	mt.found.setRows(0)
	return err
}

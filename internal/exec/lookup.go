package exec

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/simd"
)

// Where rows may not leave their morsel, as in OPTIONAL, in a path and under LIMIT, only an index join's keys go to
// their partitions, and the matches come back. So does it where the rows are few.

const (
	// What asking takes, in nanoseconds: a batch's round trip, and each key or match.
	askCost, askedRowCost = 60_000, 25
	// longAnswer is the matches of one key at which the asker reads them itself, a block at a time.
	longAnswer = 16 * index.BlockRows
)

// lookup is the task that answers, on one node, the questions of all nodes about one [IndexJoin].
type lookup struct {
	// Join has the same matches as the asking one, but only for this node's keys.
	Join *IndexJoin
	// Counts says that multiplicities matter, and Streams that the asker reads a long answer itself.
	Counts, Streams bool

	// account is the operator whose work it is.
	account *Estimate
	// The party's lock guards the rest.
	waiting []question
	serving int
	idle    []*answerer
}

type question struct {
	from int
	body reader
}

// mirror makes the task that of a join which so many nodes answer.
func (l *lookup) mirror(ij *IndexJoin, nodes int) {
	l.Counts, l.Join = ij.counts, &IndexJoin{
		Joining: Joining{Kind: Semi}, Access: ij.Access, KeyWidth: ij.KeyWidth, PatternRows: ij.PatternRows / nodes,
		Merges: ij.Merges, Builds: ij.Builds, Partial: true,
	}
	if ij.Kind <= Left {
		l.Join.Kind, l.Join.Binds = Inner, slices.Clone(ij.Binds)
	}
}

// prepare gives the join a table that lasts for the whole run, since a question may come at any time.
func (l *lookup) prepare(p *Plan) {
	n := need{counts: l.Counts}
	for _, b := range l.Join.Binds {
		n.vars = n.vars.With(b.To)
	}
	l.Join.narrow(n)
	p.prepareOperator(new(Pipeline), l.Join)
}

// take is called under the lock.
func (l *lookup) take(p *party, from int, body reader) {
	if l.waiting = append(l.waiting, question{from, body}); l.serving == p.e.threads {
		return
	}
	l.serving++
	var a *answerer
	if last := len(l.idle) - 1; last >= 0 {
		a, l.idle = l.idle[last], l.idle[:last]
	} else {
		a = newAnswerer(l, &worker{run: p.e.scope(&p.e.plan.outcome).of(l.account)})
	}
	p.spawn(newCrew(a.run, a.halt, new(strand)), a.serve)
}

// answerer finds the matches of this node's keys, on one goroutine.
type answerer struct {
	prober
	task           *lookup
	packer         packer
	asked          *table
	counts, values *table
	view           *batch.Batch
	rows           []int32
}

func newAnswerer(l *lookup, w *worker) *answerer {
	a := &answerer{
		prober: prober{worker: w, op: l.Join}, task: l, packer: newPacker(w.run), view: w.newBatch(),
		asked: newTable(w.run, l.Join.keys()), counts: newTable(w.run, nil), values: newTable(w.run, l.Join.sources()),
	}
	if a.counts.keepMultiplicities(); l.Streams {
		a.streamTo = new(joiner) // which is never used, as the asker reads such matches
	}
	return a
}

// serve answers the questions that wait, several at a time, so that equal keys of different nodes collapse.
func (a *answerer) serve(c *crew) error {
	a.seat = c.seats[0]
	for {
		var questions []question
		a.party.mu.Lock()
		n := min(len(a.task.waiting), messageBatches)
		if questions, a.task.waiting = a.task.waiting[:n], a.task.waiting[n:]; n == 0 {
			a.task.serving, a.task.idle = a.task.serving-1, append(a.task.idle, a)
		}
		a.party.mu.Unlock()
		if n == 0 {
			return nil
		}
		if err := a.answer(questions); err != nil {
			return err
		}
	}
}

func (a *answerer) answer(questions []question) error {
	serials, ends := make([]uint64, len(questions)), make([]int, len(questions)+1)
	a.asked.setRows(0)
	for i, q := range questions {
		serials[i] = q.body.uvarint()
		a.packer.unpack(&q.body, a.asked)
		ends[i+1] = a.asked.rows
	}
	m, err := a.match(a.asked.view(a.view, 0, a.asked.rows))
	if err != nil {
		return err
	}
	for i, q := range questions {
		a.values.setRows(0)
		a.collect(m, ends[i], ends[i+1], a.values)
		message := binary.AppendUvarint(newMessage(answerMessage, 0), serials[i])
		message = a.packer.packAll(a.packer.packAll(message, a.counts), a.values)
		a.actual.addSent(len(message))
		a.party.send(q.from, message)
	}
	return a.proceed()
}

// collect sets counts to those of some rows, and appends their matches to a table.
func (a *answerer) collect(m *matches, from, to int, values *table) {
	a.counts.setRows(to - from)
	counts, total := a.counts.mult, 0
	if copy(counts, m.count[from:to]); len(values.cols) == 0 {
		return
	}
	for i, count := range counts {
		if a.task.Streams && count >= longAnswer {
			counts[i] = streamed
		} else {
			total += int(count)
		}
	}
	rows, at := fit(a.run, &a.rows, total), 0
	for i, count := range counts {
		if count != streamed {
			at += len(countFrom(rows[at:at+int(count)], int(m.start[from+i])))
		}
	}
	at = values.extend(total, false)
	for i, col := range values.cols {
		gather(col[at:], m.cols[i], rows)
	}
}

// asker is the part of a [seeker] that has other nodes read its paths.
type asker struct {
	*answerer // for this node's own
	router    router
	serials   []uint64 // by node
}

func newAsker(w *worker, op *IndexJoin) *asker {
	return &asker{newAnswerer(w.party.Lookups[op.Lookup-1], w), newRouter(w.run), make([]uint64, w.party.size())}
}

// asks reports whether the next batch goes to other nodes.
func (ij *IndexJoin) asks() bool {
	return ij.Lookup > 0 && (ij.Patience == 0 || ij.asked.Load() < ij.Patience)
}

// readPaths does what the seeker's does. It fails through batch.Abort.
func (a *asker) readPaths(s *seeker) {
	p, paths := a.party, len(s.paths[0])
	lists := a.router.split(routing, s.paths[:1], paths)
	defer a.forget()
	for node, list := range lists {
		if len(list) > 0 && node != p.self {
			a.ask(s, node, list)
		}
	}
	s.found.fit(s.run, paths)
	s.held.setRows(0)
	if list := lists[p.self]; len(list) > 0 {
		m, err := a.match(a.pick(s, list).view(a.view, 0, len(list)))
		batch.Must(err)
		a.collect(m, 0, len(list), s.held)
		a.locate(s, list, 0)
	}
	own := len(lists[p.self]) + s.held.rows
	for node, serial := range a.serials {
		if serial == 0 {
			continue
		}
		var answer reader
		batch.Must(p.await(a.worker, func() bool {
			answer = p.answers[serial]
			return answer != nil
		}))
		at := s.held.rows
		a.counts.setRows(0)
		a.packer.unpack(&answer, a.counts)
		a.packer.unpack(&answer, s.held)
		a.locate(s, lists[node], at)
	}
	remote := paths + s.held.rows - own
	s.op.asked.Add(int64(simd.One(remote > 0)*askCost + remote*askedRowCost))
}

func (a *asker) pick(s *seeker, list []int32) *table {
	a.asked.setRows(len(list))
	for c, col := range s.paths {
		gather(a.asked.cols[c], col, list)
	}
	return a.asked
}

func (a *asker) ask(s *seeker, node int, list []int32) {
	p := a.party
	p.mu.Lock()
	p.questions++
	a.serials[node], p.answers[p.questions] = p.questions, nil
	p.mu.Unlock()
	message := a.packer.packAll(binary.AppendUvarint(newMessage(questionMessage, s.op.Lookup-1), a.serials[node]), a.pick(s, list))
	a.actual.addSent(len(message))
	p.send(node, message)
}

// locate gives some paths the counts in hand, and the matches that the seeker holds from a row on.
func (a *asker) locate(s *seeker, list []int32, at int) {
	for i, count := range a.counts.mult[:len(list)] {
		s.found.start[list[i]], s.found.count[list[i]] = int32(at), count
		if count != streamed && len(s.held.cols) > 0 {
			at += int(count)
		}
	}
}

func (a *asker) forget() {
	a.party.mu.Lock()
	defer a.party.mu.Unlock()
	for _, serial := range a.serials {
		delete(a.party.answers, serial)
	}
	clear(a.serials)
}

// keepToOwnPartitions makes a join that has been narrowed Partial, so that its table has only this node's share.
func (ij *IndexJoin) keepToOwnPartitions() {
	ij.Partial, ij.build.pipeline.Source.(*Scan).Share.Cut = true, byValue
}

func (ij *IndexJoin) place() string {
	switch {
	case ij.Lookup > 0:
		return "keys sent to their partitions"
	case ij.Partial:
		return "by partition"
	}
	return ""
}

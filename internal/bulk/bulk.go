// Package bulk builds the files of a database generation from a stream of statements and the generation
// before, within a memory budget.
//
// A load has three phases, each on all threads:
//
//  1. Each sink numbers its terms in a hash table of its own, and writes rows of those numbers to a scratch
//     file. When the table has used its share of memory, and at the end, its keys are sorted and written as
//     a temporary dictionary. The rows and that dictionary are a chunk.
//  2. The chunks' dictionaries and the old one are merged into the new, a key range at a time, noting the ID
//     that each of their keys gets.
//  3. As many rows as fit are given their IDs, packed, and radix-sorted into one order after another. If that
//     was all of them and there is no old table, they are written as the new tables. Otherwise they become
//     runs, which are merged with the old tables.
//
// Scratch files are never synced, so they cost little more than memory for as long as the system has some.
package bulk

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/parallel"
	"github.com/weft/weft/internal/termkey"
)

// Job describes a load.
type Job struct {
	Memory  int64
	Threads int
	// Progress, if set, is told of the phases after the first, one call at a time.
	Progress func(phase string, done, total int64)

	Output, Scratch blob.FS
	// Prefix starts the name of each file; see [FileName].
	Prefix string
}

// Base is the tables to write, and what they and the dictionary already hold.
type Base struct {
	// Triples and Quads are the tables to write for the default graph and for the named graphs. A table
	// costs least when it is the one before it with one column moved to the front.
	Triples, Quads []Table
	OldDict        *dict.Dict
	OldGraphs      []batch.ID
	// Omit, if set, is a graph whose old statements are left out.
	Omit batch.ID
	// Sweep leaves out the old terms that no old statement or graph has, at the cost of a scan.
	Sweep bool

	// Numbered are further families of tables, and Added has the added terms of their rows.
	Numbered []Numbered
	Added    dict.Added
	// KeepOld, if set, says that the old dictionary and tables need no change. Unless the numbered tables have more
	// than MostAdded added terms, it is then called in the place of writing those, while the others are written.
	KeepOld   func() error
	MostAdded int
}

// Table is one order of the statements.
type Table struct {
	Name    string
	Columns []int      // the position in each: 0 subject, 1 predicate, 2 object, 3 graph
	Old     index.View // exact, and of stored and inline IDs
}

// DictPart is the name of the dictionary among the parts of a [Result].
const DictPart = "dict"

// Result is a finished load.
type Result struct {
	Read   int64               // statements, with duplicates
	Files  map[string][]string // for the dictionary and each table, its synced files in key order
	Graphs []batch.ID          // sorted
	// KeptOld says that only the numbered tables were written. Added then has the keys of their added terms, by serial.
	KeptOld bool
	Added   [][]byte
}

// Loader is a job under way.
type Loader struct {
	Job
	Base
	sinks           []*sink
	ctx             context.Context
	output, scratch *fileSet
	files           map[string][]string

	chunks   []*chunk
	merged   []mergedRange // the new dictionary
	terms    int
	live     idSet       // the terms of the old dictionary to keep; nil for all
	renumber renumbering // of the old dictionary

	keepsOld  bool
	numbered  []*numberedRows
	usedAdded []batch.ID // the added terms that the numbered rows have
	addedIDs  []batch.ID // their new IDs, by serial
}

// Start begins a job. The caller ends it with Finish or Abandon.
func Start(ctx context.Context, job Job) *Loader {
	l := &Loader{
		Job: job, ctx: ctx, files: make(map[string][]string),
		output: &fileSet{fs: job.Output}, scratch: &fileSet{fs: job.Scratch, prefix: job.Prefix + "scratch-"},
	}
	for range l.Threads {
		l.sinks = append(l.sinks, &sink{loader: l, limit: int(min(l.workingMemory()/int64(l.Threads), maxTableBytes))})
	}
	return l
}

// Sinks returns a sink for each thread. Each is for one goroutine at a time, until the load ends.
func (l *Loader) Sinks() []termkey.QuadSink {
	sinks := make([]termkey.QuadSink, len(l.sinks))
	for i, s := range l.sinks {
		sinks[i] = s
	}
	return sinks
}

// AddGraph puts a graph in the result even if it has no statements. It uses the first sink.
func (l *Loader) AddGraph(key []byte) { l.sinks[0].graphs.number(key, &l.sinks[0].terms) }

// Untouched reports whether the sinks were given nothing.
func (l *Loader) Untouched() bool {
	return !slices.ContainsFunc(l.sinks, func(s *sink) bool { return s.err != nil || s.terms.count > 0 || len(s.chunks) > 0 })
}

// Finish writes a generation of the base and the statements. If it fails, it leaves no file behind.
func (l *Loader) Finish(base Base) (result Result, err error) {
	l.Base = base
	if err = batch.Guard(l.surveyNumbered); err == nil {
		err = l.collect()
	}
	if err == nil {
		err = batch.Guard(func() error { return l.build(&result) })
	}
	if err != nil {
		l.Abandon()
		return Result{}, err
	}
	l.scratch.removeAll()
	return result, nil
}

// Abandon removes the files of a load that was not finished.
func (l *Loader) Abandon() {
	for _, s := range l.sinks {
		*s = sink{err: errFinished}
	}
	l.scratch.removeAll()
	l.output.removeAll()
}

// collect ends the first phase.
func (l *Loader) collect() error {
	var busy []*sink
	for _, s := range l.sinks {
		if s.err != nil {
			return s.err
		}
		if s.terms.count > 0 || len(s.waiting.rows) > 0 {
			busy = append(busy, s)
		}
	}
	// Sinks finish at different times, so each may use all threads.
	err := parallel.Each(l.Threads, len(busy), func(_, i int) error { return busy[i].finish(l.Threads) })
	for _, s := range l.sinks {
		l.chunks = append(l.chunks, s.chunks...)
		*s = sink{err: errFinished}
	}
	if err != nil {
		return err
	}
	return l.ctx.Err()
}

func (l *Loader) build(result *Result) error {
	if l.keepsOld {
		return l.buildBesideOld(result)
	}
	var inline classRanges
	var triples, quads, held int
	for _, c := range l.chunks {
		triples, quads = triples+c.rows[tripleRows].count, quads+c.rows[quadRows].count
		held += int(c.keysFile.Len()) + 2*sortItemBytes*c.keys.Len()
		for _, r := range c.inline {
			inline.add(r)
		}
	}
	result.Read, result.Files = int64(triples+quads), l.files

	reclaim(held)
	if err := l.prune(); err != nil {
		return err
	}
	if err := l.mergeDictionaries(); err != nil {
		return err
	}
	predicates, graphs := l.distinctLabels()
	result.Graphs = l.renumber.union(l.OldGraphs, graphs)
	families := []*family{
		{Loader: l, kind: tripleRows, tables: l.Triples, rows: triples, layout: newLayout(l.terms, inline, predicates, nil)},
		{Loader: l, kind: quadRows, tables: l.Quads, rows: quads, layout: newLayout(l.terms, inline, predicates, graphs)},
	}
	l.numberAdded()
	for _, n := range l.numbered {
		families = append(families, l.numberedFamily(n))
	}
	return l.writeFamilies(families)
}

func (l *Loader) writeFamilies(families []*family) error {
	work := 0
	for _, f := range families {
		work += f.work()
	}
	progress := l.startPhase("writing indexes", work)
	for _, f := range families {
		reclaim(f.rows * rowBytes)
		if err := f.write(progress); err != nil {
			return err
		}
	}
	return l.output.wait()
}

// workingMemory is the budget less a part for buffers: the parser's, and those of the files being written.
func (l *Loader) workingMemory() int64 { return l.Memory - l.Memory/8 }

// reclaim collects garbage after work on about so many bytes. Left to itself, the collector would wait until
// the heap was twice the budget. It has next to nothing of the load's to scan.
func reclaim(bytes int) {
	if bytes >= 1<<20 {
		runtime.GC()
	}
}

// phase counts the work done in a phase.
type phase struct {
	loader      *Loader
	name        string
	mu          sync.Mutex
	done, total int64
}

func (l *Loader) startPhase(name string, total int) *phase {
	return &phase{loader: l, name: name, total: int64(total)}
}

// advance reports more work done, and returns an error if the load is to stop.
func (p *phase) advance(n int) error {
	if report := p.loader.Progress; report != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.done += int64(n)
		report(p.name, p.done, p.total)
	}
	return p.loader.ctx.Err()
}

// reportEvery is how many keys or rows a thread handles between calls to advance.
const reportEvery = 1 << 16

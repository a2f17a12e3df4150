package store

import (
	"context"
	"maps"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/dict"
)

// rewrite makes a generation of a state, and of whatever else its loader's sinks are given. It is how changes
// are merged, and the bulk path of loads and large transactions.
//
// Added terms are in no order, so the loader takes the pending inserts by their keys, like new statements.
// What is left of the old tables has only IDs that renumber in order.
type rewrite struct {
	*bulk.Loader
	ctx    context.Context
	from   state
	omit   batch.ID // a graph whose statements are left out, or Unbound
	output medium
	// rules and entailed are the next generation's. Without them it has no entailed tables.
	rules    []RuleFile
	entailed []bulk.Numbered
	// besideOld says that the dictionary and the asserted tables may be copied as they are.
	besideOld bool
	copies    map[string][]string
}

func startRewrite(ctx context.Context, from *state, output medium, serial uint64, opts LoadOptions) *rewrite {
	job := bulk.Job{
		Memory: opts.Memory, Threads: opts.Threads, Progress: opts.Progress,
		Output: output, Scratch: output.scratch(), Prefix: dataFilePrefix(serial),
	}
	return &rewrite{Loader: bulk.Start(ctx, job), ctx: ctx, from: *from, output: output}
}

// graphs returns the graphs whose names are in the old dictionary, and the others.
func (r *rewrite) graphs() (stored, added []batch.ID) {
	all := r.from.catalog.graphs()
	n, _ := slices.BinarySearch(all, batch.Make(batch.Added, 0))
	return all[:n], all[n:]
}

func (r *rewrite) base() bulk.Base {
	graphs, _ := r.graphs()
	base := bulk.Base{
		Triples: r.from.bulkTables(families[0]), Quads: r.from.bulkTables(families[1]),
		OldDict: r.from.base.dict, OldGraphs: graphs,
		Omit: r.omit, Sweep: r.from.work > 0 || r.omit != batch.Unbound || len(r.from.base.rules) > 0,
		Numbered: r.entailed, Added: r.from.added,
	}
	if r.besideOld {
		base.KeepOld, base.MostAdded, base.Sweep = r.copyOld, mostUnsorted, false
	}
	return base
}

func (s *state) bulkTables(orders []Order) []bulk.Table {
	tables := make([]bulk.Table, len(orders))
	for i, order := range orders {
		tables[i] = bulk.Table{Name: order.part(), Columns: order.Columns(), Old: s.tables[order].Kept()}
	}
	return tables
}

// finish returns the new generation, and how many statements the sinks were given. Until the generation is
// published, releasing it removes its files.
func (r *rewrite) finish() (next *generation, read int64, err error) {
	var pending int64
	var base bulk.Base
	err = batch.Guard(func() (err error) {
		base = r.base()
		pending, err = r.feedPending()
		return err
	})
	if err != nil {
		r.Abandon()
		return nil, 0, err
	}
	result, err := r.Finish(base)
	if err != nil {
		removeFiles(r.output, r.copies)
		return nil, 0, err
	}
	if result.KeptOld {
		maps.Copy(result.Files, r.copies)
		err = r.writeUnsorted(&result)
	} else if len(result.Graphs) > 0 {
		name := bulk.FileName(r.Prefix, catalogPart, 0)
		result.Files[catalogPart] = []string{name}
		err = writeCatalog(r.output, name, result.Graphs)
	}
	if err == nil {
		next, err = openGeneration(r.output, result.Files)
	}
	if err == nil {
		next.inheritText(r.ctx, r.from.base)
	}
	if err != nil {
		removeFiles(r.output, result.Files)
		return nil, 0, err
	}
	next.obsolete.Store(true)
	next.rules = r.rules
	return next, result.Read - pending, nil
}

// feedPending gives the loader the pending inserts, which it counts, and the graphs that have added names.
func (r *rewrite) feedPending() (count int64, err error) {
	terms, sink := dict.NewTerms(r.from.base.dict, r.from.added, nil), r.Sinks()[0]
	s, p, o, g := terms.NewReader(), terms.NewReader(), terms.NewReader(), terms.NewReader()
	_, added := r.graphs()
	for _, graph := range added {
		r.AddGraph(g.Key(graph))
	}
	for _, orders := range families[:2] {
		for row := range r.from.tables[orders[0]].Inserted {
			if r.omit != batch.Unbound && row[3] == r.omit {
				continue
			}
			if err := sink.Quad(s.Key(row[0]), p.Key(row[1]), o.Key(row[2]), g.Key(row[3])); err != nil {
				return 0, err
			}
			count++
		}
	}
	return count, nil
}

// merged returns a generation that holds just what a state does.
func (s *state) merged(ctx context.Context, output medium, serial uint64, opts LoadOptions) (*generation, error) {
	r := startRewrite(ctx, s, output, serial, opts.withDefaults())
	if len(s.base.rules) > 0 {
		r.keepEntailed()
	}
	next, _, err := r.finish()
	return next, err
}

package store

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/bulk"
	"github.com/weft/weft/internal/dict"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/termkey"
)

// ErrInconsistent means that files have the right checksums, but not what they should hold.
var ErrInconsistent = errors.New("the database is inconsistent")

// Check reads the whole database, and returns an error that names the first damaged file it finds. It checks
// every checksum, the order of the dictionary and the tables, and that they agree with each other and with the
// catalog, pending changes included. Commits go on meanwhile.
func (s *Store) Check(ctx context.Context) error {
	snap, err := s.SnapshotContext(ctx)
	if err != nil {
		return err
	}
	defer snap.Close()
	if f, ok := s.medium.(*folder); ok { // The manifest and the log are read only by opening.
		reopened, err := openForReading(newFolder(f.disk, f.dir))
		if err != nil {
			return err
		}
		_ = reopened.Close() // It wrote nothing.
	}
	return snap.check(ctx)
}

func (s *Snapshot) check(ctx context.Context) error {
	var tasks []func(context.Context) error
	for _, files := range s.base.files {
		for _, file := range files {
			tasks = append(tasks, func(context.Context) error { return file.Verify() })
		}
	}
	if err := runAll(ctx, tasks); err != nil {
		return err
	}
	var digests [tableCount]digest
	tasks = []func(context.Context) error{s.base.dict.Check, s.checkCatalog, s.checkEntailed, s.checkGroups}
	for order := range tableCount {
		tasks = append(tasks, func(ctx context.Context) (err error) {
			digests[order], err = s.checkTable(ctx, order)
			return err
		})
	}
	if err := runAll(ctx, tasks); err != nil {
		return err
	}
	for _, orders := range families {
		for _, order := range orders[1:] {
			if digests[order] != digests[orders[0]] {
				return s.inconsistent(order.part(), "its statements are not those of "+s.describe(orders[0].part()))
			}
		}
	}
	return nil
}

func runAll(ctx context.Context, tasks []func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, task := range tasks {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return batch.Guard(func() error { return task(ctx) })
		})
	}
	return group.Wait()
}

func (s *Snapshot) describe(part string) string {
	names := make([]string, len(s.base.files[part]))
	for i, file := range s.base.files[part] {
		names[i] = file.Name()
	}
	return fmt.Sprintf("%s (%s)", part, strings.Join(names, ", "))
}

func (s *Snapshot) inconsistent(part, reason string) error {
	return fmt.Errorf("%w: %s: %s", ErrInconsistent, s.describe(part), reason)
}

// termChecker tells which IDs a statement may hold.
type termChecker struct {
	stored, resources, added batch.Range
	reader                   *dict.Reader
}

func (s *Snapshot) termChecker() *termChecker {
	d := s.base.dict
	return &termChecker{
		stored: batch.Range{Lo: 1, Hi: batch.ID(d.Len() + 1)}, resources: batch.Range{Lo: 1, Hi: d.TagRange(termkey.Lang).Lo},
		added: s.added.Range(), reader: s.Terms(nil).NewReader(),
	}
}

func (c *termChecker) isResource(id batch.ID) bool {
	return c.resources.Contains(id) || c.added.Contains(id) && bulk.IsResource(c.reader.Key(id))
}

func (c *termChecker) isTerm(id batch.ID) bool {
	class := id.Class()
	return c.stored.Contains(id) || c.added.Contains(id) || id == batch.False || id == batch.True ||
		class == batch.Date || class.IsDateTime() || class.IsInteger() || class.IsDecimal()
}

func (s *Snapshot) checkCatalog(context.Context) error {
	graphs, terms := s.catalog.graphs(), s.termChecker()
	for i, graph := range graphs {
		if !terms.isResource(graph) || i > 0 && graphs[i-1] >= graph {
			return s.inconsistent(catalogPart, fmt.Sprintf("entry %d is out of order, or no name of a graph", i))
		}
	}
	for table, rank := s.tables[GSPO].View(), 0; rank < table.Len(); {
		graph := table.KeyAt(rank)[0]
		_, end := s.graphRows(graph)
		if _, listed := slices.BinarySearch(graphs, graph); !listed || end <= rank {
			return s.inconsistent(catalogPart, fmt.Sprintf("it lacks the graph of row %d of %s", rank, s.describe(GSPO.part())))
		}
		rank = end
	}
	return nil
}

// digest stands for a set of statements, in whatever order they are added.
type digest struct{ count, sum uint64 }

func (d *digest) add(statement *index.Key) {
	const odd = 0x9E3779B97F4A7C15
	hash := uint64(odd)
	for _, id := range statement {
		hi, lo := bits.Mul64(hash^uint64(id), odd)
		hash = hi ^ lo
	}
	d.count, d.sum = d.count+1, d.sum+hash
}

func (s *Snapshot) checkTable(ctx context.Context, order Order) (d digest, err error) {
	table, terms, positions := s.tables[order].View(), s.termChecker(), order.Columns()
	cursor := table.Cursor()
	defer cursor.Close()
	fail := func(reason string) (digest, error) {
		return d, s.inconsistent(order.part(), fmt.Sprintf("row %d %s", d.count, reason))
	}
	var previous index.Key
	for cursor.Next() && ctx.Err() == nil {
		if table.Rank(cursor.First()) != int(d.count) {
			return fail("is not where a search finds it")
		}
		var cols [4][]batch.ID
		for i := range positions {
			cols[i] = cursor.Col(i)
		}
		for at := range cols[0] {
			var row, statement index.Key
			for i, position := range positions {
				row[i], statement[position] = cols[i][at], cols[i][at]
			}
			if !previous.Less(row) {
				return fail("is out of order")
			}
			if !terms.isResource(statement[0]) || !terms.isResource(statement[1]) || !terms.isTerm(statement[2]) {
				return fail("has an ID that is no term, or a literal out of place")
			}
			previous = row
			d.add(&statement)
		}
	}
	if ctx.Err() == nil && int(d.count) != table.Len() {
		return fail("is not the end that the table records")
	}
	return d, ctx.Err()
}

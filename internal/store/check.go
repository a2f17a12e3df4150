package store

import (
	"context"
	"errors"
	"fmt"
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
		class.CountsDays() || class.IsDateTime() || class.IsInteger() || class.IsDecimal()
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

// checkEntailed checks that the entailed tables have each asserted statement, or nothing if there are no rules.
func (s *Snapshot) checkEntailed(ctx context.Context) error {
	for _, order := range []Order{SPO, SPOG} {
		table, width := s.tables[entailed+order].View(), len(order.Columns())
		if len(s.base.rules) == 0 {
			if table.Len() > 0 {
				return s.inconsistent((entailed + order).part(), "it has statements, and there are no rules")
			}
			continue
		}
		for piece := range index.Prefixed().Scan(s.tables[order].View(), width) {
			found := make([]bool, piece.N)
			index.Strike(&piece, found, table, width)
			for row, stored := range found {
				if !stored && !s.Has(piece.At(row)) {
					return s.inconsistent((entailed + order).part(), "it lacks an asserted statement")
				}
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkGroups checks that each leader leads itself and another term, and that no statement has a term that it stands for.
func (s *Snapshot) checkGroups(ctx context.Context) error {
	groups, led := s.Groups(), new(index.IDSet)
	if groups == nil {
		return nil
	}
	previous := batch.Unbound
	for link := range index.Prefixed().Rows(groups.ByMember, index.TripleWidth) {
		member, leader := link[0], link[2]
		switch {
		case member == previous, member == leader && groups.Size(leader) < 2, s.IsIRI(member) && !s.IsIRI(leader),
			index.Prefixed(leader, link[1], leader).Count(groups.ByMember) == 0:
			return s.inconsistent((equated + SPO).part(), "a group of equal terms is malformed")
		case member != leader:
			led.Add(member)
		}
		previous = member
	}
	for piece := range index.Prefixed().Scan(s.View(PSO), index.TripleWidth) {
		for row := range piece.N {
			if led.Meets(piece.At(row)) {
				return s.inconsistent((entailed + PSO).part(), "it has a term that another stands for")
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

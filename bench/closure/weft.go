package closure

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft"
)

// Closed is a copy of a workload's database, with its rules set.
type Closed struct {
	Result
	// Whole is the time of setting the rules, with the durable indexes.
	Whole    time.Duration
	Inferred int64

	workload  Workload
	db        *weft.DB
	dir, copy string
}

// Weft sets the workload's rules on a copy of its database. The caller closes the result.
func (w Workload) Weft(ctx context.Context, dir string) (c *Closed, err error) {
	c = &Closed{workload: w, dir: dir}
	if c.copy, err = os.MkdirTemp(dir, "closed"); err != nil {
		return nil, err
	}
	if err = c.infer(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Closed) infer(ctx context.Context) (err error) {
	folder := filepath.Join(c.copy, databaseDir)
	if err := weft.Restore(ctx, filepath.Join(c.dir, databaseDir), folder); err != nil {
		return err
	}
	start := time.Now()
	if c.db, err = weft.Open(folder, &weft.Options{Memory: memoryLimit}); err != nil {
		return err
	}
	stats, err := c.db.SetRules(ctx, nil, c.workload.rules())
	if err != nil {
		return err
	}
	c.Whole, c.Inferred, c.Result = time.Since(start), stats.Inferred, Result{stats.Fixpoint, map[string]int64{}}
	for _, relation := range c.workload.inferred() {
		if c.Sizes[relation], err = count(ctx, c.db, "SELECT * { "+pattern(relation)+" }"); err != nil {
			return err
		}
	}
	return nil
}

func count(ctx context.Context, db *weft.DB, query string) (n int64, err error) {
	rows, err := db.Query(ctx, "SELECT (COUNT(*) AS ?n) { "+query+" }")
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	if rows.Next() {
		err = rows.Scan(&n)
	}
	return n, errors.Join(err, rows.Err())
}

// Close removes the copy.
func (c *Closed) Close() (err error) {
	if c.db != nil {
		err = c.db.Close()
	}
	return errors.Join(err, os.RemoveAll(c.copy))
}

// Updates deletes each of some random statements and puts it back, and returns the times of those commits, sorted.
func (c *Closed) Updates(ctx context.Context) (deletes, inserts []time.Duration, err error) {
	sample, err := os.ReadFile(filepath.Join(c.dir, sampleFile))
	if err != nil {
		return nil, nil, err
	}
	before, err := c.db.Info()
	commit := func(request string) time.Duration {
		start := time.Now()
		if err == nil {
			_, err = c.db.Update(ctx, request)
		}
		return time.Since(start)
	}
	for statement := range strings.Lines(string(sample)) {
		deletes, inserts = append(deletes, commit("DELETE DATA { "+statement+" }")), append(inserts, commit("INSERT DATA { "+statement+" }"))
	}
	if after, _ := c.db.Info(); err == nil && after.Inferred != before.Inferred {
		err = errors.New("deleting statements and putting them back changed the closure")
	}
	slices.Sort(deletes)
	slices.Sort(inserts)
	return deletes, inserts, err
}

// Queries returns the best time of each of the workload's queries on the closure, and on a database in which all
// its statements are asserted.
func (c *Closed) Queries(ctx context.Context) (times [][2]time.Duration, err error) {
	queries := c.workload.queries()
	if len(queries) == 0 {
		return nil, nil
	}
	plain, err := weft.Open(filepath.Join(c.copy, "plain.db"), &weft.Options{Memory: memoryLimit})
	if err != nil {
		return nil, err
	}
	defer plain.Close()
	in, out := io.Pipe()
	defer in.Close()
	go func() { out.CloseWithError(c.db.Dump(ctx, out, &weft.DumpOptions{Inferred: true})) }()
	if _, err := plain.Load(ctx, nil, weft.Reader(in, weft.NQuads)); err != nil {
		return nil, err
	}
	for _, query := range queries {
		best := [2]time.Duration{time.Hour, time.Hour}
		for run := range 20 {
			start := time.Now()
			rows, err := []*weft.DB{c.db, plain}[run%2].Query(ctx, query)
			if err == nil {
				err = rows.Write(io.Discard, weft.TSV)
			}
			if err != nil {
				return nil, err
			}
			best[run%2] = min(best[run%2], time.Since(start))
		}
		times = append(times, best)
	}
	return times, nil
}

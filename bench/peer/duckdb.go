package peer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weft/weft/internal/termkey"
)

// DuckDB is DuckDB's command line with tables of integers in memory, behind an endpoint that answers a
// query by running its twin in SQL. The time that it reports is that of DuckDB's own timer, which has whole
// milliseconds, for putting the answer in a table: no text is made and nothing is sent while it runs.
type DuckDB struct {
	Config
	Program string
	Threads int
	// Memory, in bytes, limits its memory, and its temporary files too.
	Memory int64
	// Twins has SQL by the text of a query. ${IRI} in it stands for that term's number.
	Twins map[string]string
}

// Load implements Peer. It writes a table of numbers for each predicate, and leaves out the statements with
// text, which no twin reads. Its time is not DuckDB's.
func (d DuckDB) Load(ctx context.Context, file string) (stats LoadStats, err error) {
	start := time.Now()
	t, err := readTables(ctx, file)
	if err := errors.Join(err, os.MkdirAll(d.Dir, 0o777)); err != nil {
		return stats, err
	}
	terms, numbers := slices.Sorted(maps.Keys(t.serials)), make([]int32, len(t.serials))
	for at, key := range terms {
		numbers[^t.serials[key]] = int32(at - len(terms))
	}
	for name, rows := range t.rows {
		var text []byte
		for _, row := range rows {
			for i, serial := range row {
				if serial < 0 {
					row[i] = numbers[^serial]
				}
			}
			text = fmt.Appendf(text, "%d,%d\n", row[0], row[1])
		}
		stats.Triples += int64(len(rows))
		err = errors.Join(err, os.WriteFile(filepath.Join(d.Dir, name+".csv"), text, 0o666))
	}
	if err := errors.Join(err, writeTerms(d.Dir, terms)); err != nil {
		return stats, err
	}
	stats.Elapsed = time.Since(start)
	stats.Bytes, err = diskUsage(d.Dir)
	return stats, err
}

// Serve implements Peer.
func (d DuckDB) Serve(ctx context.Context, ready func(url string)) error {
	terms, err := readTerms(d.Dir)
	if err != nil {
		return err
	}
	s, err := d.start(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	tables, _ := filepath.Glob(filepath.Join(d.Dir, "*.csv")) // the pattern is well formed
	for _, file := range tables {
		name := strings.TrimSuffix(filepath.Base(file), ".csv")
		if _, _, err := s.execute(ctx, fmt.Sprintf(
			`CREATE TABLE "%s" AS FROM read_csv('%[1]s.csv', header = false, columns = {s: INTEGER, o: INTEGER}) ORDER BY s, o`, name)); err != nil {
			return err
		}
	}
	return d.serve(ctx, terms, d.byTwins(s, terms), ready)
}

// byTwins answers the queries that have twins, one at a time.
func (d DuckDB) byTwins(s *shell, terms numberedTerms) answerer {
	var turn sync.Mutex
	return func(ctx context.Context, query string) (lines []string, elapsed time.Duration, err error) {
		twin, ok := d.Twins[query]
		if !ok {
			return nil, 0, errUnknownQuery
		}
		sql := os.Expand(twin, func(iri string) string {
			return strconv.Itoa(terms.number(string(termkey.Append(nil, termkey.IRI, iri))))
		})
		turn.Lock()
		defer turn.Unlock()
		ctx, cancel := context.WithTimeout(ctx, d.Timeout)
		defer cancel()
		if _, elapsed, err = s.execute(ctx, "CREATE OR REPLACE TEMP TABLE answer AS "+sql); err == nil {
			lines, _, err = s.execute(ctx, "FROM answer")
		}
		// What the timer rounds to nothing is taken to be in the middle of the times that it might be.
		return lines, max(elapsed, time.Millisecond/4), err
	}
}

package index

import (
	"fmt"
	"sort"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
)

// Table is the [View] of a list of index files. The zero Table is empty.
type Table struct {
	files []file // those with rows
	rows  int
}

// Open returns the table of files that have one width and cover consecutive ranges of keys. It reads only
// their ends. The files stay the caller's, and must be open for as long as the table is used.
func Open(files ...*blob.File) (*Table, error) {
	t := new(Table)
	err := batch.Guard(func() error {
		for _, b := range files {
			if err := t.add(b); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Table) add(b *blob.File) error {
	f, err := openFile(b)
	if err != nil || f.rows == 0 {
		return err
	}
	if len(t.files) > 0 {
		if before := &t.files[len(t.files)-1]; before.width != f.width || !before.last.Less(f.first) {
			return b.Corrupt(b.Len()-trailerSize, "its rows do not continue those of "+before.blob.Name())
		}
	}
	f.firstRank = t.rows
	t.rows += f.rows
	t.files = append(t.files, f)
	return nil
}

// Len implements [View].
func (t *Table) Len() int { return t.rows }

// Exact implements [View]. It is true.
func (t *Table) Exact() bool { return true }

// Cursor implements [View].
func (t *Table) Cursor() Cursor { return newTableCursor(t) }

// Rank implements [View].
func (t *Table) Rank(k Key) int {
	c := newTableCursor(t)
	defer c.Close()
	return c.rank(k)
}

// KeyAt implements [View].
func (t *Table) KeyAt(rank int) (k Key) {
	if rank < 0 || rank >= t.rows {
		panic(fmt.Sprintf("index: rank %d in a table of %d rows", rank, t.rows))
	}
	number := sort.Search(len(t.files), func(i int) bool { return t.files[i].firstRank > rank }) - 1
	rank -= t.files[number].firstRank
	c := newTableCursor(t)
	defer c.Close()
	c.enter(number)
	c.moveTo(rank / BlockRows)
	row := rank % BlockRows
	for i := range c.file.width {
		c.Decode(i, row, row+1, k[i:])
	}
	return k
}

// fileFor returns the number of the first file whose last row is at least k, or the number of files.
func (t *Table) fileFor(k *Key) int {
	return sort.Search(len(t.files), func(i int) bool { return !t.files[i].last.before(k) })
}

package index

import (
	"encoding/binary"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/vfs"
)

var update = flag.Bool("update", false, "rewrite the fixture of the current format version")

// scramble spreads row numbers over a width, the same way in every release.
func scramble(row, width int) batch.ID {
	return batch.ID(row*row+1) * 0x9E3779B97F4A7C15 >> (64 - width)
}

// Each shape is the last column of a block whose second column cycles through five values.
var shapes = []struct {
	name  string
	value func(row int) batch.ID
	mode  mode
	size  int // at most
}{
	{"constant", func(int) batch.ID { return 1000 }, modeFrame, 3},
	{"random", func(row int) batch.ID { return 1000 + scramble(row, 12) }, modeFrame, 390},
	{"full width", func(row int) batch.ID { return scramble(row, 64) }, modeFrame, 2060},
	{"stride", func(row int) batch.ID { return batch.ID(7 * row) }, modeDelta, 4},
	{"long runs", func(row int) batch.ID { return batch.ID(row / 100 * 5000) }, modeDelta, 12},
	{"short runs", func(row int) batch.ID { return batch.ID(row / 4 * 50000) }, modeDelta, 175},
	{"rising with drops", func(row int) batch.ID { return batch.ID(row%90*4096) + scramble(row, 4) }, modeDelta, 180},
	{"sorted across classes", func(row int) batch.ID { return batch.Make(batch.Class(row/200), uint64(row)) }, modeDelta, 16},
	{"few values", func(row int) batch.ID { return scramble(int(scramble(row, 2)), 30) }, modeTable, 95},
	{"mixed classes", func(row int) batch.ID {
		return batch.Number(batch.Decimal+batch.Class(scramble(row, 1)), int64(scramble(row+BlockRows, 10)))
	}, modeTable, 390},
	{"rising by predicate", func(row int) batch.ID { return scramble(row%5, 40) + batch.ID(row) }, modeGrouped, 50},
	{"one predicate leaps", func(row int) batch.ID {
		if row%5 == 0 {
			return batch.ID(row/25*100 + row%25)
		}
		return batch.ID(row % 5 << 20)
	}, modeGrouped, 60},
}

// shapedRows returns a block of each shape.
func shapedRows() (rows []Key) {
	for i, shape := range shapes {
		for row := range BlockRows {
			rows = append(rows, Key{batch.ID(i*1000 + row/5), batch.ID(row % 5), shape.value(row)})
		}
	}
	return rows
}

func TestModes(t *testing.T) {
	rows := shapedRows()
	c := newTableCursor(tableOf(t, rows, TripleWidth))
	defer c.Close()
	for i, shape := range shapes {
		c.Next()
		d := c.open(2)
		if mode, size := d.mode(), len(d.src)-d.at; mode != shape.mode || size > shape.size {
			t.Errorf("%s: mode %d in %d bytes, want mode %d in at most %d", shape.name, mode>>6, size, shape.mode>>6, shape.size)
		}
		if start, _ := checkBlock(t, rand.New(rand.NewPCG(1, 0)), c, rows, TripleWidth); start != i*BlockRows {
			t.Errorf("%s: the block starts at row %d", shape.name, start)
		}
	}
}

// TestFixture reads a file that an earlier build wrote, so that the format cannot change by accident.
func TestFixture(t *testing.T) {
	const name = "version1.index"
	rows, dir := shapedRows(), blob.Dir(vfs.OS{}, "testdata")
	if *update {
		check(t, os.RemoveAll(filepath.Join("testdata", name)))
		out, err := dir.Create(name)
		check(t, err)
		w := NewWriter(out, TripleWidth)
		check(t, errors.Join(w.Append(columnsOf(rows, TripleWidth)), w.Close()))
	}
	f, err := dir.Open(name)
	check(t, err)
	defer f.Close()
	table, err := Open(f)
	check(t, err)
	checkCursor(t, rand.New(rand.NewPCG(1, 0)), table, rows, TripleWidth)
}

// TestTallies pins the part of the format that the fixture has too few rows for.
func TestTallies(t *testing.T) {
	rows := make([]Key, 2*TallyRows+1)
	for i := range rows {
		rows[i] = Key{batch.ID(i / 1000), batch.ID(i / 2), batch.ID(i)}
	}
	var want []byte
	for _, count := range []uint64{5, 2048, 9, 4096} {
		want = binary.LittleEndian.AppendUint64(want, count)
	}
	content := contentOf(writeFile(t, rows, TripleWidth, len(rows)))
	if got := content[len(content)-trailerSize-len(want):][:len(want)]; !slices.Equal(got, want) {
		t.Errorf("the tallies are %v, want %v", got, want)
	}
}

func TestSize(t *testing.T) {
	var perTriple float64
	for _, p := range permute(shop(50_000)) {
		perTriple += float64(tableOf(t, p.rows, TripleWidth).files[0].blob.Size()) / float64(len(p.rows))
	}
	if perTriple > 7 {
		t.Errorf("the four permutations take %.2f bytes a triple", perTriple)
	}
}

func TestWriterRefusesDisorder(t *testing.T) {
	for _, at := range []int{1, BlockRows - 1, BlockRows, BlockRows + 5} {
		for _, back := range []batch.ID{1, 2} { // a repeated row, and a falling one
			rows := make([]Key, BlockRows+10)
			for i := range rows {
				rows[i] = Key{1, 1, 1, batch.ID(10 + i)}
			}
			rows[at][3] -= back
			fs := blob.Memory()
			out, err := fs.Create("rows")
			check(t, err)
			w := NewWriter(out, QuadWidth)
			if err := errors.Join(w.Append(columnsOf(rows, QuadWidth)), w.Close()); !errors.Is(err, errOrder) {
				t.Errorf("row %d less %d: %v", at, back, err)
			}
			if _, err := fs.Open("rows"); !errors.Is(err, os.ErrNotExist) {
				t.Errorf("row %d less %d: opening what is left: %v", at, back, err)
			}
		}
	}
}

// rawFile returns a blob with good checksums, whatever its content.
func rawFile(t testing.TB, kind blob.Kind, content []byte) *blob.File {
	t.Helper()
	return writeBlob(t, func(w *blob.Writer) error {
		w.SetKind(kind)
		_, err := w.Write(content)
		return errors.Join(err, w.Close())
	})
}

func contentOf(f *blob.File) []byte { return slices.Clone(f.Bytes(0, f.Len())) }

func isCorrupt(err error) bool {
	_, ok := errors.AsType[*blob.CorruptError](err)
	return ok
}

func TestOpenRefuses(t *testing.T) {
	one := func(width int, k Key) *blob.File { return writeFile(t, []Key{k}, width, 1) }
	for name, files := range map[string][]*blob.File{
		"another kind": {rawFile(t, "other", contentOf(one(3, Key{1})))},
		"no trailer":   {rawFile(t, fileKind, nil)},
		"wrong order":  {one(3, Key{2}), one(3, Key{1})},
		"overlap":      {one(3, Key{1}), one(3, Key{1})},
		"mixed widths": {one(3, Key{1}), one(4, Key{2})},
	} {
		if _, err := Open(files...); !isCorrupt(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestReadingDoesNotAllocate(t *testing.T) {
	rows := shapedRows()
	c, dst := tableOf(t, rows, TripleWidth).Cursor(), new(column)
	defer c.Close()
	allocs := testing.AllocsPerRun(3, func() {
		for ok := c.Seek(Key{}); ok; ok = c.Next() {
			c.Decode(2, 1, 9, dst[:])
			rankInBlock(c, TripleWidth, c.First())
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations in a scan", allocs)
	}
}

// readDamaged reads an index file in every way. Damage may go unnoticed, but must do no other harm.
func readDamaged(t *testing.T, content []byte) (noticed bool) {
	t.Helper()
	const sentinel = 0xfeed
	dst := slices.Repeat([]batch.ID{sentinel}, BlockRows+8)
	table, err := Open(rawFile(t, fileKind, content))
	if err == nil {
		err = batch.Guard(func() error {
			c := table.Cursor()
			defer c.Close()
			for c.Next() {
				for i := table.files[0].width - 1; i >= 0; i-- {
					c.Decode(i, 0, c.Len(), dst[BlockRows-c.Len():])
					c.Decode(i, c.Len()/2, c.Len(), dst)
				}
				table.Rank(c.First())
			}
			if table.Len() > 0 {
				c.Seek(table.KeyAt(0))
				c.Seek(table.KeyAt(table.Len() - 1))
				table.Distinct(Span{table.KeyAt(table.Len() / 2), Prefixed().Hi}, 2)
			}
			return nil
		})
	}
	if err != nil && !isCorrupt(err) {
		t.Fatal(err)
	}
	if slices.ContainsFunc(dst[BlockRows:], func(id batch.ID) bool { return id != sentinel }) {
		t.Fatal("Decode wrote past its rows")
	}
	return err != nil
}

func TestDamageBehindGoodChecksums(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	deep := make([]Key, 2*fanout*BlockRows)
	for i := range deep {
		deep[i] = Key{1, 2, batch.ID(i / 2), batch.ID(i % 2)}
	}
	for i, rows := range [][]Key{shapedRows(), deep} {
		width := TripleWidth + i
		content := contentOf(writeFile(t, rows, width, len(rows)))
		if readDamaged(t, content) {
			t.Fatal("an intact file was refused")
		}
		noticed := 0
		for at := range content {
			damaged := slices.Clone(content)
			damaged[at] ^= byte(1 + r.IntN(255))
			if readDamaged(t, damaged) {
				noticed++
			}
		}
		if noticed == 0 {
			t.Errorf("width %d: no damage was noticed", width)
		}
	}
}

// FuzzBlock decodes any bytes as a file's only block.
func FuzzBlock(f *testing.F) {
	for rows := range slices.Chunk(shapedRows(), BlockRows) {
		last := rows[BlockRows-1]
		block := new(encoder).appendBlock(nil, columnsOf(rows, TripleWidth))
		f.Add(block, uint8(BlockRows-1), uint64(last[0]), uint64(last[1]), uint64(last[2]))
	}
	f.Fuzz(func(t *testing.T, block []byte, lastRow uint8, x, y, z uint64) {
		content := appendKey(slices.Clone(block), Key{batch.ID(x), batch.ID(y), batch.ID(z)}, TripleWidth)
		content = binary.LittleEndian.AppendUint64(content, uint64(locate(0, len(block))))
		readDamaged(t, appendTrailer(content, Key{}, int(lastRow)+1, TripleWidth, int64(len(block))))
	})
}

// FuzzFile reads any bytes as an index file.
func FuzzFile(f *testing.F) {
	for rows := range slices.Chunk(shapedRows(), BlockRows+40) {
		f.Add(contentOf(writeFile(f, rows, QuadWidth, len(rows))))
	}
	f.Fuzz(func(t *testing.T, content []byte) { readDamaged(t, content) })
}

// FuzzRoundTrip checks that columns of any values come back. Each byte is a step, or a change of its scale.
func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("\x01\x02\xff\x05\x01\xc8\x7f\x00"))
	f.Add(slices.Repeat([]byte("\x01\x41\xf8\x42\xc0\x40\x40\x3f"), 70))
	f.Fuzz(func(t *testing.T, steps []byte) {
		var rows []Key
		var values [4]batch.ID
		var scale byte
		for i, step := range steps {
			if step >= 0xc0 {
				scale = step & 63
				continue
			}
			values[step&3] += batch.ID(int(step>>2)-16) << scale
			rows = append(rows, Key{batch.ID(i), batch.ID(step & 3), values[step&3]})
		}
		table, err := Open(writeFile(t, rows, TripleWidth, BlockRows))
		check(t, err)
		checkCursor(t, rand.New(rand.NewPCG(1, 0)), table, rows, TripleWidth)
	})
}

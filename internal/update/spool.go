package update

import (
	"context"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/results"
	"github.com/weft/weft/internal/spill"
	"github.com/weft/weft/internal/termkey"
)

// spoolBytes is how much a spool keeps in memory.
const spoolBytes = 4 << 20

// spool holds statements that may not be written yet. What outgrows its buffer goes to a temporary file.
type spool struct {
	buffer  []byte // packed rows
	budget  *batch.Budget
	file    *spill.File
	spilled []int // the length of each buffer in the file
}

func (sp *spool) add(s, p, o, g []byte) error {
	sp.buffer = results.PackRow(sp.buffer, s, p, o, g)
	if len(sp.buffer) < spoolBytes {
		return nil
	}
	return batch.Guard(sp.spill)
}

func (sp *spool) spill() error {
	if sp.file == nil {
		sp.file = sp.budget.TempFile()
	}
	err := sp.file.Write(sp.buffer, sp.budget.Extend(sp.file, len(sp.buffer)))
	sp.spilled, sp.buffer = append(sp.spilled, len(sp.buffer)), sp.buffer[:0]
	return err
}

// replay passes on all the statements, the newest buffer first. It can be called once.
func (sp *spool) replay(ctx context.Context, to termkey.QuadFunc) error {
	err, offset := sp.replayBuffer(to), int64(0)
	for _, length := range sp.spilled {
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		sp.buffer = slices.Grow(sp.buffer[:0], length)[:length]
		if err = sp.file.Read(sp.buffer, offset); err == nil {
			err = sp.replayBuffer(to)
		}
		offset += int64(length)
	}
	return err
}

func (sp *spool) replayBuffer(to termkey.QuadFunc) error {
	var keys [4][]byte
	for rest := sp.buffer; len(rest) > 0; {
		rest = results.Unpack(rest, keys[:])
		if err := to(keys[0], keys[1], keys[2], keys[3]); err != nil {
			return err
		}
	}
	return nil
}

package exec

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/termkey"
)

const (
	// mostRestarts is how often a run that loses a node starts again on the others. Then it runs on this one alone.
	mostRestarts = 3
	// heldBackBytes is how much of a result is kept until it is whole, so that a restart can simply drop it.
	heldBackBytes = 1 << 20
)

// restarting makes an attempt with the plan and, each time that one loses a node, with a plan for those that are left.
// The attempt is told of the loss that led to it.
func (p *Plan) restarting(ctx context.Context, attempt func(p *Plan, lost error) (repeatable bool, err error)) error {
	var lost error
	for restarts := 0; ; restarts++ {
		repeatable, err := attempt(p, lost)
		if !repeatable || p.shipment == nil || !errors.Is(err, ErrNodeLost) || ctx.Err() != nil {
			return err
		}
		lost = err
		if p, err = p.Replan(restarts == mostRestarts); err != nil {
			return err
		}
	}
}

// runAcross is Run for a plan that uses other nodes.
func (p *Plan) runAcross(ctx context.Context, out Output) error {
	r := &resumer{sums: p.Ordered}
	return p.restarting(ctx, func(p *Plan, lost error) (bool, error) {
		if *r = (resumer{out: out, sums: r.sums, written: r.written, resumed: r.written}); r.skipping() {
			p.Root.maxParallel = 1 // so that rows are encoded in their order
		}
		switch err := p.execute(ctx, r, nil); {
		case errors.Is(err, errOtherRows) || err == nil && r.skipping():
			return false, fmt.Errorf("%w; %w", lost, errOtherRows)
		case err == nil:
			return false, r.release()
		case errors.Is(err, ErrNodeLost) && r.written.rows > 0 && !r.sums:
			return false, fmt.Errorf("%w; rows in no fixed order had been returned, so the query cannot go on", err)
		default:
			return true, err
		}
	})
}

var errOtherRows = errors.New("the query was started again, and did not begin with the rows that had been returned")

// digest is some rows, and the sum of their hashes.
type digest struct{ rows, sum uint64 }

// resumer is an output that outlasts restarts. A later run must start with the rows that have been written, in any
// order, and those are skipped. It checks that, so whatever the plans are like no row is missing or doubled.
type resumer struct {
	out  Output
	sums bool
	// written is all that out has taken, resumed what it had when this run began, and skipped what the run has repeated.
	written, resumed, skipped digest
	held                      [][]byte
	heldBytes                 int
}

const digestBytes = 16

func (r *resumer) skipping() bool { return r.skipped.rows < r.resumed.rows }

// NewEncoder returns an encoder that ends each chunk with its digest.
func (r *resumer) NewEncoder() Encoder {
	encode := r.out.NewEncoder()
	var rest []termkey.Column
	return func(dst []byte, cols []termkey.Column, rows int) []byte {
		if r.skipping() {
			n := int(min(uint64(rows), r.resumed.rows-r.skipped.rows))
			r.skipped = digest{r.skipped.rows + uint64(n), r.skipped.sum + hashOfRows(cols, n)}
			rest = rest[:0]
			for _, col := range cols {
				rest = append(rest, termkey.Column{Data: col.Data, Spans: col.Spans[n:]})
			}
			cols, rows = rest, rows-n
		}
		var sum uint64
		if r.sums {
			sum = hashOfRows(cols, rows)
		}
		if rows > 0 {
			dst = encode(dst, cols, rows)
		}
		return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, uint64(rows)), sum)
	}
}

func (r *resumer) Write(chunk []byte) error {
	if !r.skipping() && r.skipped != r.resumed {
		return errOtherRows
	}
	if r.heldBytes += len(chunk); r.written.rows == 0 && r.heldBytes <= heldBackBytes {
		r.held = append(r.held, slices.Clone(chunk))
		return nil
	}
	if err := r.release(); err != nil {
		return err
	}
	return r.pass(chunk)
}

func (r *resumer) release() error {
	for ; len(r.held) > 0; r.held = r.held[1:] {
		if err := r.pass(r.held[0]); err != nil {
			return err
		}
	}
	return nil
}

func (r *resumer) pass(chunk []byte) error {
	chunk, end := chunk[:len(chunk)-digestBytes], chunk[len(chunk)-digestBytes:]
	rows := binary.LittleEndian.Uint64(end)
	if rows == 0 {
		return nil
	}
	r.written = digest{r.written.rows + rows, r.written.sum + binary.LittleEndian.Uint64(end[8:])}
	return r.out.Write(chunk)
}

func hashOfRows(cols []termkey.Column, rows int) (sum uint64) {
	for row := range rows {
		var hash uint64
		for c := range cols {
			hash = xxh3.HashSeed(cols[c].At(row), hash)
		}
		sum += hash
	}
	return sum
}

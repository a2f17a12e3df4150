package exchange

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/spill"
)

// causes are the errors that callers test for. The first stands for any that is not the query's own fault: another
// node may do better, and if none does the coordinator meets the same error itself.
var causes = []error{exec.ErrNodeLost, batch.ErrMemory, spill.ErrLimit, exec.ErrTooManyRows, exec.ErrTooManySolutions, expr.ErrStringTooLong}

// failure is why a run cannot go on.
type failure struct {
	// Node is the one that failed, or that could not be reached.
	Node  int
	Cause int
	Text  string

	name string
}

func failureOf(err error, self int) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	return &failure{Node: self, Cause: max(slices.IndexFunc(causes, func(cause error) bool { return errors.Is(err, cause) }), 0), Text: err.Error()}
}

func (f *failure) Error() string {
	if errors.Is(f, exec.ErrNodeLost) {
		return fmt.Sprintf("%v: %s: %s", exec.ErrNodeLost, f.name, f.Text)
	}
	return fmt.Sprintf("on node %s: %s", f.name, f.Text)
}

func (f *failure) Unwrap() error {
	if f.Cause < 0 || f.Cause >= len(causes) {
		return causes[0]
	}
	return causes[f.Cause]
}

package weft

import (
	"context"
	"fmt"
	"time"

	"github.com/weft/weft/internal/exec"
)

// Analysis is what running a query took. It can be written as JSON.
type Analysis struct {
	// Rows is the size of the result.
	Rows int64 `json:"rows"`
	// Planning includes parsing. Running includes reading the result's terms, but not writing them in a format.
	Planning time.Duration `json:"planningNanos"`
	Running  time.Duration `json:"runningNanos"`
	// PeakMemoryBytes is the most that the query had taken of the memory budget at once.
	PeakMemoryBytes int64 `json:"peakMemoryBytes"`
	// SpilledBytes is all that it put in temporary files.
	SpilledBytes int64 `json:"spilledBytes"`
	Threads      int   `json:"threads"`
	// Plan is the operators in the order in which rows flow, the last being the output.
	Plan Pipeline `json:"plan"`
	// Nodes is what each node of a cluster did, the coordinator first, if more than that took part. The plan's figures
	// are then the sums over the nodes, and the others are the coordinator's.
	Nodes []NodeWork `json:"nodes,omitempty"`
}

type (
	// Pipeline is some operators of a plan, each of which passes its rows to the next. It is a []Operator.
	Pipeline = exec.Tree
	// Operator is one step of a plan and what it did. Its fields are Name, Detail, Properties, EstimatedRows, Rows,
	// Time, MemoryBytes, SpilledBytes, CollapsedPaths, FilteredRows, SentBytes, and the pipelines Inputs and Branches.
	Operator = exec.Node
	// NodeWork is what a node did. Its fields are Name, Time, SentBytes, ReceivedBytes and PeakMemoryBytes.
	NodeWork = exec.NodeWork
)

// String returns the plan with its figures, as text for people to read.
func (a *Analysis) String() string {
	text := fmt.Sprintf("%s%d rows; planned in %s; ran in %s; %s at most in memory; %s spilled\n", a.Plan.Text(true), a.Rows,
		exec.Milliseconds(a.Planning), exec.Milliseconds(a.Running), exec.Mebibytes(a.PeakMemoryBytes), exec.Mebibytes(a.SpilledBytes))
	for _, n := range a.Nodes {
		text += fmt.Sprintf("node %s: worked %s; %s sent; %s received; %s at most in memory\n", n.Name,
			exec.Milliseconds(n.Time), exec.Kibibytes(n.SentBytes), exec.Kibibytes(n.ReceivedBytes), exec.Mebibytes(n.PeakMemoryBytes))
	}
	return text
}

// Analyze runs a query, drops its rows, and returns its plan with what each operator did. If the query fails
// while it runs, as at a deadline, it returns both the error and the analysis of the part that was done. In a cluster
// it starts again if it loses a node, and the plan is then that of the last run.
func (s *Snapshot) Analyze(ctx context.Context, query string, opts ...QueryOption) (*Analysis, error) {
	began := time.Now()
	_, run, err := s.prepare(ctx, query, opts)
	if err != nil {
		return nil, err
	}
	defer run.release()
	a := &Analysis{Planning: time.Since(began), Threads: run.plan.Workers()}
	ran, err := run.plan.Analyze(ctx)
	a.Plan, a.Rows, a.Running, a.Nodes = ran.Tree, ran.Rows, ran.Took, ran.Nodes
	a.PeakMemoryBytes, a.SpilledBytes = int64(run.budget.Peak()), run.budget.Spilled()
	return a, err
}

// Analyze runs a query on the database as it is now. See [Snapshot.Analyze].
func (db *DB) Analyze(ctx context.Context, query string, opts ...QueryOption) (*Analysis, error) {
	return onSnapshot(db.under(ctx), func(s *Snapshot) (*Analysis, error) { return s.Analyze(ctx, query, opts...) })
}

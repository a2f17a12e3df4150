package exec

import (
	"fmt"
	"strings"
	"time"
)

// Tree is a pipeline as it is shown: its operators, in the order in which rows flow.
type Tree []Node

// Node is an operator as it is shown.
type Node struct {
	Name   string `json:"name"`
	Detail string `json:"detail,omitempty"`
	// Properties are what it declares, such as its mode and the variables that it passes on.
	Properties []string `json:"properties,omitempty"`
	// EstimatedRows and Rows count a row with a multiplicity once.
	EstimatedRows float64 `json:"estimatedRows"`
	Rows          int64   `json:"rows"`
	// Time is its own, without that of other operators or of waiting for them, summed over the workers.
	Time time.Duration `json:"nanos"`
	// MemoryBytes is the sum of what its build and each worker held at their peaks.
	MemoryBytes  int64 `json:"memoryBytes,omitempty"`
	SpilledBytes int64 `json:"spilledBytes,omitempty"`
	// CollapsedPaths is the index lookups that were saved because rows of a batch had the same key.
	CollapsedPaths int64 `json:"collapsedPaths,omitempty"`
	// FilteredRows is the rows that a runtime filter removed, or kept a scan from reading.
	FilteredRows int64 `json:"filteredRows,omitempty"`
	// SentBytes is what it sent from one node of a cluster to another.
	SentBytes int64 `json:"sentBytes,omitempty"`
	// Inputs are pipelines of its own, and Branches steps that its input is pushed through.
	Inputs   []Tree `json:"inputs,omitempty"`
	Branches []Tree `json:"branches,omitempty"`
}

// Text returns a line for each operator, with what it did if ran is set. Rows flow down from line to line,
// and what an operator draws on is indented under it.
func (t Tree) Text(ran bool) string {
	var text strings.Builder
	t.write(&text, ran, "", "")
	return text.String()
}

func (t Tree) write(text *strings.Builder, ran bool, first, indent string) {
	for _, n := range t {
		notes := []string{fmt.Sprintf("~%.0f rows", n.EstimatedRows)}
		if ran {
			notes = n.figures()
		}
		fmt.Fprintf(text, "%s%s  [%s]\n", first, strings.TrimSpace(n.Name+" "+n.Detail), strings.Join(append(notes, n.Properties...), "; "))
		for _, input := range n.Inputs {
			input.write(text, ran, indent+"  - ", indent+"    ")
		}
		for _, branch := range n.Branches {
			branch.write(text, ran, indent+"  > ", indent+"    ")
		}
		first = indent
	}
}

func (n *Node) figures() []string {
	// Every operator has a few buffers, which are not worth a mention.
	const notableBytes = 256 << 10
	notes := []string{fmt.Sprintf("%d rows of ~%.0f", n.Rows, n.EstimatedRows), Milliseconds(n.Time)}
	if n.MemoryBytes >= notableBytes {
		notes = append(notes, Mebibytes(n.MemoryBytes))
	}
	if n.SpilledBytes > 0 {
		notes = append(notes, Mebibytes(n.SpilledBytes)+" spilled")
	}
	if n.SentBytes > 0 {
		notes = append(notes, Kibibytes(n.SentBytes)+" sent")
	}
	if n.CollapsedPaths > 0 {
		notes = append(notes, fmt.Sprint(n.CollapsedPaths, " paths collapsed"))
	}
	if n.FilteredRows > 0 {
		notes = append(notes, fmt.Sprint(n.FilteredRows, " rows removed"))
	}
	return notes
}

// Milliseconds writes a time as a plan does: always in the same unit, so that lines compare at a glance.
func Milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

// Mebibytes writes a size as a plan does.
func Mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }

// Kibibytes writes an amount of traffic as a plan does.
func Kibibytes(bytes int64) string { return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10)) }

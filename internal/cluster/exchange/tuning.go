package exchange

import (
	"fmt"
	"strconv"

	"github.com/weft/weft/internal/exec"
)

// ParseTuning reads the settings with which tests and benchmarks override the engine's choices. It ignores other keys.
func ParseTuning(settings map[string]string) (t exec.Tuning, err error) {
	filters, collapse := 1, 1
	for key, number := range map[string]*int{
		"partition": &t.Nodes.PartitionTerms, "few": &t.Nodes.FewRows, "queue": &t.Nodes.QueueBytes,
		"batch": &t.BatchSize, "morsel": &t.MorselRows, "filters": &filters, "collapse": &collapse,
	} {
		if text, ok := settings[key]; ok {
			if *number, err = strconv.Atoi(text); err != nil || *number < 0 {
				return t, fmt.Errorf("the setting %s must be a whole number, not %q", key, text)
			}
		}
	}
	if t.Nodes.KeepRepeats = collapse == 0; filters == 0 {
		t.Filters = exec.NoFilters
	}
	return t, nil
}

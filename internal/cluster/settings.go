package cluster

import (
	"flag"
	"fmt"
	"time"

	"github.com/weft/weft/internal/cluster/exchange"
	"github.com/weft/weft/internal/exec"
)

// settings are what tests change to reach the rare paths with little data. A zero is the default.
type settings struct {
	collectGrace, mergeAfter time.Duration
	cacheMemory              int64
	tuning                   exec.Tuning
}

func parseSettings(given map[string]string) (s settings, err error) {
	known := flag.NewFlagSet("", flag.ContinueOnError)
	known.DurationVar(&s.collectGrace, "collect-grace", 0, "how long a generation that nobody reads is kept")
	known.DurationVar(&s.mergeAfter, "merge-after", 0, "the pause in the writes after which a small backlog is merged")
	known.Int64Var(&s.cacheMemory, "cache-memory", 0, "the bytes of the cache that are also in memory")
	for name, value := range given {
		if known.Lookup(name) == nil {
			continue
		}
		if err := known.Set(name, value); err != nil {
			return s, fmt.Errorf("the setting %q: %w", name, err)
		}
	}
	s.tuning, err = exchange.ParseTuning(given)
	return s, err
}

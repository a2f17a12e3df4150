package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/servertest"
)

func TestUpdateCommands(t *testing.T) {
	s := servertest.Start(t, servertest.Config{})
	endpoint := " weft=" + s.URL + server.Path
	generated := strings.Split(run(t, "generate social --triples 3000"), "\n")
	differences := func() (missing, extra int) {
		var dump strings.Builder
		check(t, s.DB.Dump(t.Context(), &dump, nil))
		stored := strings.Split(dump.String(), "\n")
		slices.Sort(stored)
		for _, line := range generated {
			if _, found := slices.BinarySearch(stored, line); !found {
				missing++
			}
		}
		return missing, len(stored) - (len(generated) - missing)
	}

	run(t, "churn social --triples 3000 --fill --batch 70"+endpoint)
	if missing, extra := differences(); missing != 0 || extra != 0 {
		t.Errorf("after filling, %d triples are missing and %d extra", missing, extra)
	}
	// Now and then an inserted triple is there already.
	run(t, "churn social --triples 3000 --changes 400 --batch 3"+endpoint)
	if missing, extra := differences(); missing != 200 || extra < 150 || extra > 200 {
		t.Errorf("after churning, %d triples are missing and %d extra", missing, extra)
	}
	if out := run(t, "commits --duration 20ms"+endpoint); !strings.Contains(out, "weft, clients 1: ") || !strings.Contains(out, "weft, clients 16: ") {
		t.Errorf("got %s", out)
	}
}

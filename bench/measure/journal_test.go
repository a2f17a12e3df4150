package measure

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/weft/weft/bench/workload"
)

func TestJournalComparesAcrossRuns(t *testing.T) {
	journal := Journal(t.TempDir())
	for i, step := range []struct {
		endpoint, body, query string
		resume                bool
		want                  string
	}{
		{"us", "a,b\nx,1.5\n", "one", false, "us()"},
		{"them", "b,a\n1.5000001,x\n", "one", true, "us()them()"},
		{"us", "a,b\nx,2\n", "one", true, "us()them()"},
		{"us", "a,b\nx,2\n", "one", false, "us()them(the number 1.5000001 against 2 from us)"},
		{"us", "a,b\nx,1.5\n", "one", false, "us()them()"},
		{"them", "a\ny\n", "changed", true, "them()"},
	} {
		e := serve(t, step.endpoint, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, step.body) })
		runner := NewRunner([]Endpoint{e}, Options{Timeout: time.Hour, Format: "csv"})
		_, err := journal.Run(t.Context(), runner, "w", workload.Query{Name: "q", Text: step.query}, step.resume)
		runner.Close()
		saved, readErr := journal.Results()
		if err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
		got := ""
		for _, o := range saved[0].Outcomes {
			got += o.Endpoint + "(" + o.Failure + o.Difference + ")"
		}
		if got != step.want {
			t.Errorf("step %d: got %s, want %s", i, got, step.want)
		}
	}
}

func TestReconnect(t *testing.T) {
	for fragment, want := range map[string]int{"": 1, "reconnect": 4} {
		clients := make(chan string, 4)
		e := serve(t, "e", func(w http.ResponseWriter, r *http.Request) {
			clients <- r.RemoteAddr
			fmt.Fprint(w, "a\nx\n")
		})
		e.URL.Fragment = fragment
		run(t, Options{Repetitions: 3, Budget: time.Hour, Timeout: time.Hour}, e)
		close(clients)
		seen := map[string]bool{}
		for client := range clients {
			seen[client] = true
		}
		if len(seen) != want {
			t.Errorf("#%s: %d connections, want %d", fragment, len(seen), want)
		}
	}
}

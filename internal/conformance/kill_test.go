package conformance

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/testkit"
	"github.com/weft/weft/internal/w3c"
	"github.com/weft/weft/rdf"
)

var killCount = flag.Int("kills", 10, "how many times TestKill kills a process that is writing")

const (
	// victimVariable, in its environment, makes the test binary the process to kill, and names its database.
	victimVariable = "WEFT_TEST_VICTIM"
	writers        = 4
	// killsPerDatabase keeps a database small enough to compare quickly.
	killsPerDatabase = 25
)

// TestKill kills a process while it commits from several goroutines, and in some rounds compacts or
// recovers. The database must then hold exactly the first n transactions of each writer, where n is the last
// one acknowledged or the one that was under way, and just what its rules infer from those.
func TestKill(t *testing.T) {
	if dir := os.Getenv(victimVariable); dir != "" {
		writeUntilKilled(t, dir)
	}
	r := rand.New(rand.NewPCG(*firstSeed, 2))
	var dir string
	var committed [writers]int
	var acknowledged, unacknowledged int
	for round := range *killCount {
		if round%killsPerDatabase == 0 {
			dir, committed = t.TempDir(), [writers]int{}
		}
		promised := killWriters(t, r, dir, committed)
		found := verifySurvivor(t, dir)
		for w := range writers {
			if found[w] != promised[w] && found[w] != promised[w]+1 {
				t.Fatalf("round %d: writer %d was told of commit %d, and the database has %d", round, w, promised[w], found[w])
			}
			acknowledged += promised[w] - committed[w]
			unacknowledged += found[w] - promised[w]
		}
		committed = found
	}
	t.Logf("%d kills: %d acknowledged commits, and %d that survived unacknowledged", *killCount, acknowledged, unacknowledged)
	if acknowledged == 0 {
		t.Error("nothing was committed")
	}
}

// killWriters runs one round, and returns the last commit that each writer was told of.
func killWriters(t *testing.T, r *rand.Rand, dir string, promised [writers]int) [writers]int {
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKill$", fmt.Sprint("-seed=", r.Uint32()))
	victim.Env = append(os.Environ(), victimVariable+"="+dir)
	var complaints strings.Builder
	victim.Stderr = &complaints
	must(victim.StdinPipe())(t)
	lines := bufio.NewScanner(must(victim.StdoutPipe())(t))
	testkit.Must(t, victim.Start())
	// The first line comes before the database is opened, and the others are acknowledgements.
	fuse, delay := 1+r.IntN(30), time.Duration(r.IntN(5000))*time.Microsecond
	if r.IntN(8) == 0 {
		fuse = 0
	}
	for n := 0; lines.Scan(); n++ {
		if n == fuse {
			time.AfterFunc(delay, func() { _ = victim.Process.Kill() })
		}
		var writer, commit int
		if _, err := fmt.Sscan(lines.Text(), &writer, &commit); err == nil {
			promised[writer] = commit
		} else if n > 0 {
			t.Errorf("the victim said %s", lines.Text())
		}
	}
	if err := victim.Wait(); err == nil || complaints.Len() > 0 {
		t.Fatalf("the victim ended by itself: %v\n%s", err, &complaints)
	}
	return promised
}

func writeUntilKilled(t *testing.T, dir string) {
	fmt.Println("opening")
	db := must(weft.Open(dir, nil))(t)
	if *firstSeed%8 == 3 {
		testkit.Must(t, db.ClearRules(t.Context()))
	} else if len(must(db.Rules())(t)) == 0 {
		must(db.SetRules(t.Context(), nil, weft.RuleFile{Name: "tally", Text: "CONSTRUCT { ?w <x:tally> ?n } WHERE { " + tally + " }"}))(t)
	}
	for writer, last := range lastCommits(dumpQuads(t, db)) {
		go func() {
			for n := last + 1; ; n++ {
				if err := commitNumber(t.Context(), db, writer, n); err != nil {
					log.Fatal(err)
				}
				fmt.Println(writer, n)
			}
		}()
	}
	go func() {
		for *firstSeed%2 == 0 {
			if err := db.Compact(t.Context()); err != nil {
				log.Fatal(err)
			}
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin) // ends only if the parent does
	os.Exit(1)
}

// commitNumber makes a writer's nth commit, which leaves a lasting mark and replaces the writer's other
// statements.
func commitNumber(ctx context.Context, db *weft.DB, writer, n int) error {
	_, err := db.Transact(ctx, func(tx *weft.Tx) error {
		err := tx.Update(ctx, "DELETE WHERE { ?writer <x:holds> ?o }", weft.Bind("writer", writerName(writer)))
		if err == nil {
			err = tx.Update(ctx, "DROP SILENT GRAPH "+writerName(writer).String())
		}
		if err == nil {
			err = tx.Insert(append(passingQuads(writer, n), lastingQuad(writer, n))...)
		}
		return err
	})
	return err
}

// tally is the body of the rule that most victims have.
const tally = "SELECT ?w (COUNT(*) AS ?n) { { ?w <x:committed> ?o } UNION { GRAPH ?w { ?w <x:holds> ?o } } } GROUP BY ?w"

func writerName(writer int) rdf.Term { return rdf.IRI(fmt.Sprint("x:writer", writer)) }

func lastingQuad(writer, n int) rdf.Quad {
	return rdf.Quad{S: writerName(writer), P: rdf.IRI("x:committed"), O: rdf.String(fmt.Sprint(n))}
}

// passingQuads are now and then long enough for a commit to span pages.
func passingQuads(writer, n int) (quads []rdf.Quad) {
	for i := range 1 + n%4 {
		q := rdf.Quad{S: writerName(writer), P: rdf.IRI("x:holds"), O: rdf.String(strings.Repeat(fmt.Sprint(n, "/", i, " "), 1+n%7*n%7*40))}
		quads = append(quads, q, rdf.Quad{S: q.S, P: q.P, O: q.O, G: q.S})
	}
	return quads
}

func lastCommits(quads []rdf.Quad) (last [writers]int) {
	for w := range last {
		mark := lastingQuad(w, 0)
		for _, q := range quads {
			if q.S == mark.S && q.P == mark.P {
				last[w]++
			}
		}
	}
	return last
}

// verifySurvivor checks that a database holds whole transactions, and returns how many of each writer's.
// It opens it read-only where it can, which leaves the repairs to the next victim.
func verifySurvivor(t *testing.T, dir string) [writers]int {
	db, err := weft.Open(dir, &weft.Options{ReadOnly: true})
	if errors.Is(err, weft.ErrNoDatabase) {
		db, err = weft.Open(dir, nil)
	}
	defer must(db, err)(t).Close()
	testkit.Must(t, db.Check(t.Context()))
	var tallies rows
	if len(must(db.Rules())(t)) > 0 {
		tallies = collect(t, must(db.Query(t.Context(), tally, weft.NoInferred()))(t), "")
	}
	if got := collect(t, must(db.Query(t.Context(), "SELECT ?w ?n { ?w <x:tally> ?n }"))(t), ""); !w3c.SameRows(got, tallies) {
		t.Fatalf("inferred: %s", mismatch(got, tallies))
	}
	quads := dumpQuads(t, db)
	last := lastCommits(quads)
	var want []rdf.Quad
	for w, commits := range last {
		for n := 1; n <= commits; n++ {
			want = append(want, lastingQuad(w, n))
		}
		if commits > 0 {
			want = append(want, passingQuads(w, commits)...)
		}
	}
	if got, want := storeRows(quads, nil), storeRows(want, nil); !w3c.SameRows(got, want) {
		t.Fatalf("after the commits %v: %s", last, mismatch(got, want))
	}
	return last
}

package measure

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft/bench/answer"
	"github.com/weft/weft/bench/workload"
)

// Journal is a folder that collects the outcomes of runs on the same data, so that endpoints can be timed at
// different moments, or one of them again. For each query it has a [Result] in JSON, and each endpoint's answer.
// The endpoint that came first stays first.
type Journal string

const journalVersion = 1

type journalEntry struct {
	Version int `json:"version"`
	Result
}

// Run measures a query on the runner's endpoints, or with resume on those that lack an outcome. It returns the
// outcomes of all runs so far, with their answers compared.
func (j Journal) Run(ctx context.Context, runner *Runner, name string, q workload.Query, resume bool) (Result, error) {
	stem := filepath.Join(string(j), name+"."+q.Name)
	r, err := readEntry(stem + ".json")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return r, err
	}
	if r.Text != q.Text {
		r = Result{Workload: name, Query: q.Name, Family: q.Family, Text: q.Text}
	}
	if err := os.MkdirAll(string(j), 0o777); err != nil {
		return r, err
	}
	for _, e := range runner.endpoints {
		at := slices.IndexFunc(r.Outcomes, func(o Outcome) bool { return o.Endpoint == e.Name })
		if at >= 0 && resume {
			continue
		}
		if at < 0 {
			at, r.Outcomes = len(r.Outcomes), append(r.Outcomes, Outcome{})
		}
		var got *answer.Answer
		if r.Outcomes[at], got = runner.runOn(ctx, e, q); ctx.Err() != nil {
			return r, ctx.Err()
		}
		if err := record(stem, r, at, got); err != nil {
			return r, err
		}
	}
	return r, nil
}

func answerFile(stem string, o Outcome) string {
	return stem + "." + url.QueryEscape(o.Endpoint) + ".answer"
}

// record judges the outcomes again, now that one of them is new, and saves them.
func record(stem string, r Result, newest int, got *answer.Answer) error {
	if got != nil {
		var encoded bytes.Buffer
		if err := errors.Join(got.Encode(&encoded), os.WriteFile(answerFile(stem, r.Outcomes[newest]), encoded.Bytes(), 0o666)); err != nil {
			return err
		}
	}
	answers := make([]*answer.Answer, len(r.Outcomes))
	for i, o := range r.Outcomes {
		if o.Failure != "" {
			continue
		}
		encoded, err := os.ReadFile(answerFile(stem, o))
		if err != nil {
			return err
		}
		if answers[i], err = answer.Decode(bytes.NewReader(encoded)); err != nil {
			return fmt.Errorf("%s: %w", answerFile(stem, o), err)
		}
	}
	judge(r.Outcomes, answers)
	entry, err := json.Marshal(journalEntry{journalVersion, r})
	if err != nil {
		return err
	}
	return os.WriteFile(stem+".json", append(entry, '\n'), 0o666)
}

// Results returns all that the journal holds, by workload and query.
func (j Journal) Results() (all []Result, err error) {
	files, err := os.ReadDir(string(j))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".json") {
			r, err := readEntry(filepath.Join(string(j), file.Name()))
			if err != nil {
				return nil, err
			}
			all = append(all, r)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no measurements: bench run --out makes them", j)
	}
	return all, nil
}

func readEntry(file string) (Result, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return Result{}, err
	}
	var entry journalEntry
	if json.Unmarshal(data, &entry) != nil || entry.Version != journalVersion || len(entry.Outcomes) == 0 {
		return Result{}, fmt.Errorf("%s is not from this version's bench run --out", file)
	}
	return entry.Result, nil
}

package dataset

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// eachTriple returns a sink that passes on copies of triples.
func eachTriple(f func(rdf.Triple) error) termkey.QuadFunc {
	term := func(key []byte) rdf.Term { return termkey.To[rdf.Term](string(key)) }
	return func(s, p, o, _ []byte) error { return f(rdf.Triple{S: term(s), P: term(p), O: term(o)}) }
}

// Fill returns updates that insert the whole data set into the default graph, so many triples to each. Once
// they have been read, err says whether they are all.
func (d Dataset) Fill(opts Options, perUpdate int) (updates iter.Seq[string], err func() error) {
	var failure error
	return func(yield func(string) bool) {
		var triples []rdf.Triple
		_, failure = d.Generate(eachTriple(func(t rdf.Triple) error {
			if triples = append(triples, t); len(triples) < perUpdate {
				return nil
			}
			update := dataUpdate("INSERT", triples)
			if triples = triples[:0]; !yield(update) {
				return errors.New("stopped before the end")
			}
			return nil
		}), opts)
		if failure == nil && len(triples) > 0 {
			yield(dataUpdate("INSERT", triples))
		}
	}, func() error { return failure }
}

// Churn returns updates that delete and insert by turns, so many triples to each and changes in all. The
// deleted ones are an even sample of the data set. The inserted ones are another, with their objects
// replaced, so they land all over every index and many bring new terms. No two updates have a triple in
// common that one inserts and the other deletes, so their order makes no difference.
func (d Dataset) Churn(opts Options, changes, perUpdate int) ([]string, error) {
	r := rand.New(rand.NewPCG(opts.Seed, 1))
	sample, err := d.sample(opts, changes, r)
	if err != nil {
		return nil, err
	}
	deleted, inserted := sample[:changes/2], sample[changes/2:]
	replaceObjects(inserted, deleted)
	var updates []string
	for len(inserted) > 0 {
		n, m := min(perUpdate, len(inserted)), min(perUpdate, len(deleted))
		if updates = append(updates, dataUpdate("INSERT", inserted[:n])); m > 0 {
			updates = append(updates, dataUpdate("DELETE", deleted[:m]))
		}
		inserted, deleted = inserted[n:], deleted[m:]
	}
	return updates, nil
}

// sample draws n triples by reservoir sampling, and shuffles them.
func (d Dataset) sample(opts Options, n int, r *rand.Rand) (sample []rdf.Triple, err error) {
	seen := 0
	_, err = d.Generate(eachTriple(func(t rdf.Triple) error {
		if seen++; seen <= n {
			sample = append(sample, t)
		} else if i := r.IntN(seen); i < n {
			sample[i] = t
		}
		return nil
	}), opts)
	if err == nil && seen < n {
		err = fmt.Errorf("the data set has only %d triples to make %d changes to", seen, n)
	}
	r.Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	return sample, err
}

// replaceObjects gives each triple a new string, or else the object of the last one with its predicate. A
// triple that would thereby be among those to avoid gets a string too.
func replaceObjects(triples, avoid []rdf.Triple) {
	taken := make(map[rdf.Triple]bool, len(avoid))
	for _, t := range avoid {
		taken[t] = true
	}
	last := map[rdf.Term]rdf.Term{}
	for i, t := range triples {
		own := t.O
		t.O, last[t.P] = last[t.P], own
		if t.O.IsZero() || t.O == own || own.Datatype() == rdf.NamespaceXSD+"string" || taken[t] {
			t.O = rdf.String(fmt.Sprintf("%s, revision %d", own.Value(), i))
		}
		triples[i] = t
	}
}

func dataUpdate(verb string, triples []rdf.Triple) string {
	text := []byte(verb + " DATA {")
	for _, t := range triples {
		for _, term := range [...]rdf.Term{t.S, t.P, t.O} {
			text = termkey.AppendNTriples(append(text, ' '), []byte(termkey.Of(term)))
		}
		text = append(text, " .\n"...)
	}
	return string(append(text, '}'))
}

package report

import (
	"math"
	"slices"

	"github.com/weft/weft/bench/measure"
)

const notRun = "not run"

func ofFamilies(results []measure.Result, families ...string) []measure.Result {
	return slices.DeleteFunc(slices.Clone(results), func(r measure.Result) bool { return !slices.Contains(families, r.Family) })
}

// outcome finds an endpoint's part of a result. One that was not run counts as failed.
func outcome(r measure.Result, endpoint string) measure.Outcome {
	i := slices.IndexFunc(r.Outcomes, func(o measure.Outcome) bool { return o.Endpoint == endpoint })
	if i < 0 {
		return measure.Outcome{Endpoint: endpoint, Failure: notRun}
	}
	return r.Outcomes[i]
}

// seconds is the median time of an endpoint whose answer nothing speaks against, or the limit that it exceeded.
func seconds(r measure.Result, endpoint string) (float64, bool) {
	o := outcome(r, endpoint)
	if o.Exceeded > 0 {
		return o.Exceeded.Seconds(), true
	}
	if o.Failure != "" || o.Difference != "" || len(o.Times) == 0 {
		return 0, false
	}
	return o.Median().Seconds(), true
}

// ratio is how many times as fast as a peer the subject is. There is none unless both answered, alike, or only
// the peer ran out of time.
func ratio(r measure.Result, subject, peer string) (float64, bool) {
	own, ok := seconds(r, subject)
	other, peerOK := seconds(r, peer)
	return other / own, ok && peerOK && outcome(r, subject).Exceeded == 0
}

// best returns the fastest peer that has a ratio on a query, and that ratio.
func (p *page) best(r measure.Result) (peer string, least float64, found bool) {
	for _, e := range p.endpoints[1:] {
		if v, ok := ratio(r, p.endpoints[0], e); ok && (!found || v < least) {
			peer, least, found = e, v, true
		}
	}
	return peer, least, found
}

// atLeast returns the mark of a figure that counts an endpoint's time limit for one of the results.
func atLeast(endpoint string, results ...measure.Result) string {
	if slices.ContainsFunc(results, func(r measure.Result) bool { return outcome(r, endpoint).Exceeded > 0 }) {
		return "over "
	}
	return ""
}

// geometricMean is over the results that have a value, and says how many do.
func geometricMean(results []measure.Result, value func(measure.Result) (float64, bool)) (mean float64, count int) {
	sum := 0.0
	for _, r := range results {
		if v, ok := value(r); ok {
			sum += math.Log(v)
			count++
		}
	}
	return math.Exp(sum / float64(count)), count
}

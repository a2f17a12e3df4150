package blazegraph

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/syntax/text"
)

// TimeoutHeader has the most milliseconds that a request may take.
const TimeoutHeader = "X-Bigdata-Max-Query-Millis"

// sparql picks the operation of the endpoint by the method and the parameters.
func (r *request) sparql() error {
	has, isPost := r.Params.Has, r.Method == http.MethodPost
	bodyType, _ := r.BodyType()
	if at, _ := strconv.ParseInt(r.Params.Get("timestamp"), 10, 64); at > 0 || at < -1 {
		return noTransactions(r.Call)
	}
	switch {
	case r.Method == http.MethodDelete && has("query"):
		return r.write(r.removeResult)
	case r.Method == http.MethodDelete:
		return r.write(r.removeMatches)
	case r.Method == http.MethodPut:
		return r.write(r.replaceResult)
	case !isPost && !r.Reads():
		return r.WrongMethod("the endpoint takes GET, POST, PUT and DELETE", http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete)
	case isPost && (has("updatePost") || has("update") && bodyType == call.MultipartType):
		return r.write(r.removeAndInsert)
	case r.HasOperation():
		return r.operate()
	case has("ESTCARD"):
		return r.countMatches()
	case has("HASSTMT"):
		return r.hasMatch()
	case has("GETSTMTS"):
		return r.getMatches()
	case has("CONTEXTS"):
		return r.listContexts()
	case !isPost:
		return describeNamespace(r)
	case has("cancelQuery"):
		return r.api.cancel(r.Call)
	case has("delete"):
		return r.write(r.removeBody)
	case has("uri"):
		return r.write(r.insertURIs)
	default:
		return r.write(r.insertBody)
	}
}

// begin starts the call's job, under the shortest of the deadlines that it gives.
func (r *request) begin(kind jobs.Kind, description string) (context.Context, error) {
	var timeouts []time.Duration
	for _, given := range []struct{ value, unit string }{
		{r.Header.Get(TimeoutHeader), "ms"}, {r.Params.Get("maxQueryTimeMillis"), "ms"}, {r.Params.Get("timeout"), "s"},
	} {
		if given.value == "" {
			continue
		}
		if _, err := strconv.ParseFloat(given.value, 64); err != nil {
			return nil, call.Refuse(http.StatusBadRequest, "the timeout %s is not a number", text.Quote(given.value))
		}
		// One that is too long for a Duration, as Java's Long.MAX_VALUE is, is no limit.
		if timeout, err := time.ParseDuration(given.value + given.unit); err == nil {
			timeouts = append(timeouts, timeout)
		}
	}
	return r.Begin(kind, r.Name, description, timeouts...)
}

// options returns those of a query or an update that the client wrote.
func (r *request) options() ([]weft.QueryOption, error) {
	base, err := r.Base("baseURI")
	if err != nil {
		return nil, err
	}
	ofMode, err := r.modeOptions()
	if err != nil {
		return nil, err
	}
	opts := slices.Concat([]weft.QueryOption{weft.Blazegraph(), weft.Base(base), weft.IgnoreUnusedBindings()}, r.api.QueryOptions, ofMode)
	for name, values := range r.Params {
		if !strings.HasPrefix(name, "$") {
			continue
		}
		term, err := parseTerm(name, values[0])
		if err != nil {
			return nil, err
		}
		if variable := name[1:]; variable == "" || strings.ContainsAny(variable, "$?#") {
			return nil, call.Refuse(http.StatusBadRequest, "%s is not a variable", text.Quote(name))
		}
		opts = append(opts, weft.Bind(name, term))
	}
	err = r.HideInferred("includeInferred", &opts)
	return opts, err
}

func (r *request) operation() (call.Operation, error) {
	op, err := r.Operation()
	if err != nil {
		return op, err
	}
	opts, err := r.options()
	op.Options = append(op.Options, opts...)
	return op, err
}

func (r *request) operate() error {
	op, err := r.operation()
	if err != nil {
		return err
	}
	if op.IsUpdate {
		return r.update(op)
	}
	ctx, err := r.begin(jobs.Query, op.Text)
	if err != nil {
		return err
	}
	if r.Params.Has("explain") && r.Params.Get("explain") != "false" {
		return r.explain(ctx, op)
	}
	rows, err := r.DB.Query(ctx, op.Text, op.Options...)
	if err != nil {
		return err
	}
	defer rows.Close()
	offer := negotiate(r.Call, resultOffers[rows.Form()])
	if r.Method == http.MethodHead {
		return nil
	}
	return r.WriteRows(rows, offer)
}

var (
	graphOffers    = call.GraphOffers.Preferring(weft.RDFXML)
	booleanOffers  = call.SolutionOffers.Preferring(weft.XML)
	graphRowOffers = slices.Concat(
		// A plain application/json means rows here, not JSON-LD.
		slices.DeleteFunc(slices.Clone(graphOffers), func(o call.Offer) bool { return o.MediaType == "application/json" }),
		slices.DeleteFunc(call.GraphRowOffers("subject", "predicate", "object", "context"), func(o call.Offer) bool { return o.Format != weft.JSON }))

	resultOffers = [...]call.Offers{
		weft.Select: append(slices.Clip(booleanOffers), binaryOffer()), weft.Ask: booleanOffers,
		weft.Construct: graphRowOffers, weft.Describe: graphRowOffers,
	}
)

// negotiate sends the default to a client that accepts nothing on offer.
func negotiate(c *call.Call, offers call.Offers) call.Offer {
	if offer, err := c.Negotiate(offers); err == nil {
		return offer
	}
	return c.Choose(offers[0])
}

const htmlType = "text/html; charset=utf-8"

// update answers with the lines that Wikibase's updater parses, which break inside the closing tags.
func (r *request) update(op call.Operation) error {
	if err := r.Change(); err != nil {
		return err
	}
	ctx, err := r.begin(jobs.Update, op.Text)
	if err != nil {
		return err
	}
	var report strings.Builder
	start := time.Now()
	latest := start
	changes, err := r.DB.Update(ctx, op.Text, append(op.Options, weft.OnOperation(func() {
		now := time.Now()
		fmt.Fprintf(&report, "<p>totalElapsed=%dms, elapsed=%dms</p\n>", now.Sub(start).Milliseconds(), now.Sub(latest).Milliseconds())
		latest = now
	}))...)
	if err != nil {
		return err
	}
	return r.Reply(htmlType, fmt.Sprintf("<html><body>%s<hr><p>COMMIT: totalElapsed=%dms, commitTime=%d, mutationCount=%d</p\n></body></html>\n",
		cmp.Or(report.String(), "<p></p\n>"), time.Since(start).Milliseconds(), time.Now().UnixMilli(), changes.Inserted+changes.Deleted))
}

package plan

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/sparql"
)

// Nothing is known of another endpoint. These guesses put it after the local patterns, whose bindings it
// is then sent.
const (
	serviceRows = 100_000
	serviceCost = 1e9
)

// service is a pattern that another endpoint answers.
type service struct {
	scope
	source   *sparql.Service
	endpoint slot
	// answers are the variables that the endpoint may bind, and certain those that it always does.
	answers, certain variables
}

func (p *planner) newService(t *sparql.Service) *service {
	s := &service{source: t, endpoint: p.slot(t.Endpoint)}
	for _, v := range sparql.InScope(t.In) {
		if !strings.HasPrefix(p.query.Vars[v], sparql.HiddenPrefix) {
			s.answers = s.answers.With(v)
		}
	}
	s.certain = AlwaysBound(t.In).Intersect(s.answers)
	s.binds, s.mentions = s.answers, s.answers.With(s.endpoint.v)
	if !t.Silent {
		s.always = s.certain
	}
	return s
}

func (*service) measure(*planner) size { return size{rows: serviceRows, cost: serviceCost} }

func (sv *service) start(p *planner, filters []*clause, g goal) *stream {
	s := unit()
	sv.push(p, s, filters, g)
	return s
}

func (sv *service) push(p *planner, s *stream, filters []*clause, g goal) {
	endpoint := sv.endpoint.v
	if sv.endpoint.isConstant() {
		// With no bindings to send, one request serves all rows.
		if !s.isUnit() && !sv.certain.Meets(s.always) {
			p.hashJoin(s, sv.start(p, filters, g.inner()), g)
			return
		}
		endpoint = p.fresh()
		s.set(endpoint, sv.endpoint.id)
	}
	keys := sv.certain.Intersect(s.always).Without(endpoint).List()
	step := &exec.ServiceJoin{
		Keys: slices.Concat([]variable{endpoint}, keys), Prologue: sv.source.Prologue, Text: sv.source.Text, Silent: sv.source.Silent,
	}
	rows := s.rows
	if len(keys) == 0 {
		rows *= serviceRows
	}
	check := p.bindJoined(&step.Joining, s, sv.answers.Without(keys...), sv.always)
	// Its time is spent waiting, so it is not priced: that would only cut the bindings into small requests.
	s.add(step, 0, rows, g)
	check()
	p.lowerClauses(s, filters, g)
}

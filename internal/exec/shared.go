package exec

import "slices"

// Shared is a subquery that is run once, however many a [Replay] reads it.
type Shared struct {
	In *Pipeline

	need  need
	build build
}

func (s *Shared) narrow() {
	s.build.pipeline, s.build.vars, s.build.keyWidth = s.In, s.need.vars.List(), notIndexed
	s.In.narrow(s.need)
}

// Replay is the rows of a shared subquery.
type Replay struct {
	Estimate
	Of *Shared
	// Binds name the subquery's variables, each once.
	Binds []Binding

	build *build
}

func (r *Replay) narrow(n need) need {
	shape := Joining{Binds: r.Binds}
	_, read := shape.narrowOutput(n)
	r.Binds, r.build, r.Of.need = shape.Binds, &r.Of.build, r.Of.need.union(read)
	return need{}
}

func (r *Replay) nested() nest { return nest{builds: []**build{&r.build}} }

// names returns the variable that each of the build's columns binds here, or NoVar.
func (r *Replay) names() []Var {
	names := make([]Var, len(r.build.vars))
	for i, v := range r.build.vars {
		names[i] = NoVar
		for _, b := range r.Binds {
			if b.From == v {
				names[i] = b.To
			}
		}
	}
	return names
}

func (r *Replay) feed(to *flow) error {
	// The only reader needs no copy. That is what is left when several joins have come to share one table.
	if r.build.claims == 1 && !slices.ContainsFunc(r.Binds, func(b Binding) bool { return b.From != b.To }) {
		return r.build.pipeline.run(to)
	}
	if err := r.build.await(to.caller()); err != nil {
		return err
	}
	return r.build.rows.feed(to, r.names(), r.RowCost)
}

func (r *Replay) describe(*explainer) description { return description{name: "replay", mode: atOnce} }

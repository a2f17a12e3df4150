package blazegraph

import (
	"bytes"
	"math"
	"strconv"

	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/termkey"
)

// place is what the two searches by place share.
type place struct {
	*options
	location sparql.Var
	globe    []byte
}

// newPlace joins the group with a service's one pattern, whose object is the location.
func (r *rewriter) newPlace(service string, body []sparql.Triple) place {
	o, patterns := r.optionsIn(service, body, serviceParam)
	p := place{options: o, globe: globeOf([]byte(o.text(wikibase+"globe", "")))}
	if len(patterns) != 1 || !patterns[0].O.IsVar() {
		r.fail("%s takes one triple pattern, with a variable for the location as its object", service)
	} else {
		p.location = patterns[0].O.Var
		r.join(&sparql.BGP{Triples: patterns})
	}
	return p
}

func (p place) point(name string) sparql.Node {
	n := p.required(name)
	if _, ok := parsePoint(argumentOf(termkey.Of(n.Term))); !ok && !n.IsVar() {
		p.fail(`%s must be a point like "Point(2.35 48.86)", not %s`, abbreviate(name), n.Term)
	}
	return n
}

// within ends the options. Every location that the service's filter passes is in the area of the two arguments.
func (p place) within(areaOf pointsIn, first, second sparql.Node) {
	p.finish()
	p.byPlace = append(p.byPlace, &sparql.Procedure{Name: p.of, Args: []sparql.Node{first, second}, Vars: []sparql.Var{p.location}, Impl: areaOf})
}

// call applies a function to the location, if that has a datatype and is on the globe, and to further points.
func (p place) call(name string, f func(points [3]point) expr.Result, points ...sparql.Node) sparql.Expr {
	globe, c := p.globe, &sparql.Call{IRI: name, Args: []sparql.Expr{p.location}}
	for _, n := range points {
		c.Args = append(c.Args, sparql.NodeExpr(n))
	}
	c.Impl = ofPoints(func(points [3]point, _ []byte) expr.Result {
		if !points[0].typed || !bytes.Equal(globeOf(points[0].globe), globe) {
			return expr.Result{}
		}
		return f(points)
	})
	return c
}

func (r *rewriter) aroundService(body []sparql.Triple) {
	p := r.newPlace("wikibase:around", body)
	center, radius := p.point(wikibase+"center"), p.required(wikibase+"radius")
	if _, err := strconv.ParseFloat(radius.Term.Value(), 64); err != nil && !radius.IsVar() {
		r.fail("wikibase:radius must be a number of kilometres, not %s", radius.Term)
	}
	r.filterLate(&sparql.Call{Op: sparql.OpLessOrEqual, Args: []sparql.Expr{
		p.call(geof+"distance", func(p [3]point) expr.Result { return double(distance(p[0], p[1])) }, center),
		&sparql.Call{IRI: termkey.Double.Datatype(), Args: []sparql.Expr{sparql.NodeExpr(radius)}},
	}})
	if p.output(wikibase + "distance") {
		const metres = 1000
		r.bindLate(p.outputs[0], p.call(wikibase+"distance", func(p [3]point) expr.Result {
			return double(math.Round(distance(p[0], p[1])*metres) / metres)
		}, center))
	}
	p.within(aroundArea, center, radius)
}

func (r *rewriter) boxService(body []sparql.Triple) {
	p := r.newPlace("wikibase:box", body)
	west, east := wikibase+"cornerSouthWest", wikibase+"cornerNorthEast"
	if p.has(wikibase+"cornerWest") || p.has(wikibase+"cornerEast") {
		west, east = wikibase+"cornerWest", wikibase+"cornerEast"
	}
	from, to := p.point(west), p.point(east)
	r.filterLate(p.call(wikibase+"box", func(p [3]point) expr.Result { return boolean(boxOf(p[1], p[2]).contains(p[0])) }, from, to))
	p.within(boxArea, from, to)
}

// ofPoints returns a function of up to three points, which is an error for any other argument.
func ofPoints(f func(points [3]point, buffer []byte) expr.Result) expr.Extension {
	return func(args []expr.Argument, buffer []byte) expr.Result {
		var points [3]point
		for i, arg := range args {
			var ok bool
			if points[i], ok = parsePoint(arg); !ok {
				return expr.Result{}
			}
		}
		return f(points, buffer)
	}
}

package plan

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/equal"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/termkey"
	"github.com/weft/weft/rdf"
)

// Where there are groups of equal terms, the default graph has only statements about their leaders. A pattern is
// then matched with stand-ins for its variables, which hold leaders, and an [expansion] gives the variables each
// member. That is exact around a single triple. It is put off for as long as nothing can tell members apart, so that
// joins, OPTIONAL and negation work on one row for a whole group.

// equalTerms is how a graph's statements stand for others.
type equalTerms struct {
	*equal.Groups
	// standIns has, for each variable of which only the leader matters here, the variable that holds that.
	standIns map[variable]variable
	// inequalities are conditions on stand-ins that need only hold for some choice of members.
	inequalities []sparql.Expr
	// besides, unless nil, has further triples of the graph, which stand only for themselves.
	besides *graph
	// ranges hold at least the leaders.
	ranges []batch.Range
	// holding remembers mayHoldLeaders, which each pattern around a triple asks again.
	holding map[[3]slot]variables
}

// equalTerms returns those of the graph without a name, or nil.
func (p *planner) equalTerms() *equalTerms {
	const fewMembers = 64
	groups := p.snapshot.Groups()
	for i := 0; groups != nil && i < len(store.GroupTables); i++ {
		p.view(wholeTable, store.GroupTables[i], nil) // Other nodes have them too.
	}
	if p.rule != nil {
		groups = p.rule.Groups
	}
	if groups == nil {
		return nil
	}
	e, view := &equalTerms{Groups: groups, holding: map[[3]slot]variables{}}, groups.ByLeader
	if view.Len() <= fewMembers {
		e.ranges = only(groups.Leaders()...)
		return e
	}
	added := view.Rank(index.Key{batch.Make(batch.Added, 0)})
	for _, ranks := range [][2]int{{0, added}, {added, view.Len()}} {
		if ranks[0] < ranks[1] {
			e.ranges = append(e.ranges, batch.Range{Lo: view.KeyAt(ranks[0])[0], Hi: view.KeyAt(ranks[1] - 1)[0] + 1})
		}
	}
	return e
}

// uniteWithNamedGraphs makes the default graph the union of all.
func (p *planner) uniteWithNamedGraphs() {
	d := &p.dataset
	if d.defaultGraph.equal == nil {
		p.mergeIntoDefault(true, nil)
		return
	}
	own := d.defaultGraph
	d.defaultGraph.permutations = slices.Clone(own.permutations)
	p.mergeIntoDefault(false, nil)
	own.equal.besides, d.defaultGraph = new(d.defaultGraph), own
}

// stored returns the graph as it is stored, with no statement standing for another.
func (in graph) stored() graph {
	in.equal = nil
	return in
}

// standIn returns the variable that patterns and expressions read in the place of one.
func (in graph) standIn(v variable) (leader variable, ok bool) {
	if in.equal != nil {
		if leader, ok = in.equal.standIns[v]; ok {
			return leader, true
		}
	}
	return v, false
}

func (in graph) withStandIns(further map[variable]variable) graph {
	in.equal = new(*in.equal)
	all := map[variable]variable{}
	maps.Copy(all, in.equal.standIns)
	for v, leader := range further {
		all[v], all[leader] = leader, leader
	}
	in.equal.standIns = all
	return in
}

// triple returns the relation that matches a triple pattern.
func (p *planner) triple(in graph, s, pred, o slot) pushable {
	if in.equal == nil || in.delta && p.rule.OwnChanges {
		return p.newAtom(in, s, pred, o)
	}
	slots := [3]slot{s, pred, o}
	if besides := in.equal.besides; besides != nil {
		in.equal = new(*in.equal)
		in.equal.besides = nil
		known := p.newExists(groupOf(p.triple(in, s, pred, o)), exec.Anti)
		return newUnion([]*group{groupOf(p.triple(in, s, pred, o)), groupOf(p.newAtom(*besides, s, pred, o)).apply(known)})
	}
	e := p.newExpansion(in, p.mayHoldLeaders(in, slots))
	in = in.withStandIns(e.standIns)
	slots = in.storedSlots(slots)
	a := p.newAtom(in, slots[subject], slots[predicate], slots[object])
	if len(e.standIns) == 0 {
		return a
	}
	if _, expanded := e.standIns[pred.v]; expanded {
		e.conditions = []*clause{newFilter(call(sparql.OpIsIRI, pred.v))}
	}
	return e.around(groupOf(a))
}

// storedSlots returns a pattern with leaders for its constants, and with the stand-ins that its variables have.
func (in graph) storedSlots(slots [3]slot) [3]slot {
	for position, s := range slots {
		slots[position].v, _ = in.standIn(s.v)
	}
	return in.equal.storedConstants(slots)
}

func (e *equalTerms) storedConstants(slots [3]slot) [3]slot {
	ids := e.Stored(index.Key{slots[subject].id, slots[predicate].id, slots[object].id})
	for position := range slots {
		slots[position].id = ids[position]
	}
	return slots
}

// mayHoldLeaders returns a pattern's variables, but for those that the indexes show to match no leader.
func (p *planner) mayHoldLeaders(in graph, slots [3]slot) variables {
	vars := exec.VarsOf(slots[subject].v, slots[predicate].v, slots[object].v)
	if p.rule != nil { // A rule's facts are sorted only if they are read.
		return vars
	} else if known, ok := in.equal.holding[slots]; ok {
		return known
	}
	stored := in.equal.storedConstants(slots)
	a := p.newAtom(in, stored[subject], stored[predicate], stored[object])
	for i := range a.ways {
		if w := &a.ways[i]; vars.Has(a.leading(w)) && w.countIn(in.equal.ranges) == 0 {
			vars = vars.Without(a.leading(w))
		}
	}
	in.equal.holding[slots] = vars
	return vars
}

func (p *planner) constant(id batch.ID) sparql.Const {
	return sparql.Const{Term: termkey.To[rdf.Term](string(p.terms.Key(id)))}
}

// links returns the pattern that pairs each member of a group with its leader.
func (p *planner) links(groups *equal.Groups, member, leader variable) *atom {
	table := func(order store.Order, view index.View) permutation {
		return permutation{name: order.String() + " of the equal terms", view: view, columns: order.Columns(), statistics: order, unstored: float64(view.Len())}
	}
	byMember, byLeader := table(store.SPO, groups.ByMember), table(store.OPS, groups.ByLeader)
	return atomOf([]permutation{byMember, byLeader, byMember, byLeader}, [positions]slot{varSlot(member), varSlot(p.fresh()), varSlot(leader), varSlot(noVar)})
}

package plan

import (
	"math"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/index"
	"github.com/weft/weft/internal/sparql"
)

// What work takes, in nanoseconds for each row. Only the ratios matter.
const (
	scanCost  = 1
	mergeCost = 2.5
	probeCost = 3
	emitCost  = 1.5
	buildCost = 9
	applyCost = 3
	groupCost = 6
	sortCost  = 20
	// newGroupCost is for each group that is not made within one morsel, and so is looked up again to be merged.
	newGroupCost = 20
	// furtherKeyCost is for each key of an index lookup but the first.
	furtherKeyCost = 20
	outputCost     = 40 // for each column
	// A string is read faster when its neighbour in the dictionary has just been.
	nearStringCost = 25
	farStringCost  = 80
)

// unknownSelectivity is the share of rows that a condition is taken to keep when nothing is known of it.
const unknownSelectivity = 0.3

// mostRows caps an estimate, so that sums and products of costs stay finite.
const mostRows = 1e30

// size is an estimate of a relation that is evaluated by itself.
type size struct {
	rows, cost float64
	distinct   []distinctCount
	// lookups is about how many index lookups a row that is pushed into the relation causes, and
	// patternRows the size of the patterns that they go to.
	lookups, patternRows float64
}

type distinctCount struct {
	v     variable
	count float64
}

func (p *planner) sizeOf(r relation) size {
	facts := r.facts()
	if facts.size == nil {
		sz := r.measure(p)
		facts.size = &sz
	}
	return *facts.size
}

func (sz *size) distinctOf(v variable) float64 {
	for _, d := range sz.distinct {
		if d.v == v {
			return d.count
		}
	}
	return max(sz.rows, 1)
}

// joinRows estimates a join. Its keys are added one by one.
type joinRows struct {
	left, right     float64
	strongest, rest float64
}

func newJoinRows(left, right float64) joinRows { return joinRows{left, right, 1, 1} }

// on adds a key, whose values are drawn from so many on each side.
func (j *joinRows) on(left, right float64) {
	// Whether the few values that are left of many are those of the other side is unknown. Assuming so
	// overestimates, and assuming chance underestimates, so this takes the middle.
	j.onDomain(max(math.Sqrt(left*min(left, j.left)), math.Sqrt(right*min(right, j.right)), 1))
}

// onDomain adds a key on which one pair of rows in so many agrees.
func (j *joinRows) onDomain(domain float64) {
	j.rest *= min(domain, j.strongest)
	j.strongest = max(domain, j.strongest)
}

// rows returns the estimate. Keys of one join are seldom independent, so only one counts in full.
func (j *joinRows) rows() float64 {
	if j.left == 0 || j.right == 0 {
		return 0
	}
	return min(max(j.left*j.right/j.strongest/math.Sqrt(j.rest), min(j.left, 1)/4), mostRows)
}

// joinedRows estimates the join of a stream with a relation.
func joinedRows(s *stream, sz size, binds variables) float64 {
	j := newJoinRows(s.rows, sz.rows)
	for _, v := range s.binds.Intersect(binds).List() {
		j.on(s.distinctOf(v), sz.distinctOf(v))
	}
	return j.rows()
}

// tableFactor returns what a table of so many rows multiplies the costs of building and probing by. One key is
// mostly looked up in a bitmap. Several are hashed, and then each row misses the cache once the table is large.
func tableFactor(rows, keys float64) float64 {
	const cachedRows, mostMisses = 1 << 16, 2.5
	if keys < 2 {
		return 1
	}
	return keys * min(max(math.Sqrt(rows/cachedRows), 1), mostMisses)
}

// searchShare returns the share of furtherKeyCost that lists of some length take. One of one row is merely compared.
func searchShare(listRows float64) float64 { return min(0.1+math.Log2(max(listRows, 1))/2, 1) }

// lookupCost returns the cost of looking up rows in a pattern, and whether a table of it is the way.
func lookupCost(rows, patternRows, keys float64, sorted bool) (cost float64, builds bool) {
	blocks := patternRows/index.BlockRows + 1
	// Rows are at best sorted by their first key, and further keys are found by searching.
	furtherKeys := rows * (keys - 1) * furtherKeyCost
	seeking := min(rows, math.Ceil(rows/batch.Size)*blocks)*exec.SeekCost + rows*exec.SortRowCost + furtherKeys
	if sorted {
		seeking = min(rows, blocks)*exec.SeekCost + rows*mergeCost + furtherKeys
	}
	building := exec.BuildBaseCost + patternRows*exec.BuildRowCost + rows*probeCost + furtherKeys
	return min(seeking, building), 2*building < seeking
}

// exprCost returns the cost of an expression for each row.
func exprCost(e sparql.Expr, sortedBy variable) float64 {
	cost, strings := 1.0, false
	sparql.WalkExpr(e, func(e sparql.Expr) bool {
		if c, ok := e.(*sparql.Call); ok {
			cost++
			strings = strings || c.Op >= sparql.OpStrDT && c.Op <= sparql.OpReplace &&
				c.Op != sparql.OpLangMatches && c.Op != sparql.OpStrStarts || c.Op >= sparql.OpTriple || c.Op == sparql.OpFunction
		}
		return true
	})
	switch {
	case !strings:
		return cost
	case exec.VarsOf(sortedBy).Covers(exec.VarsIn(e)):
		return cost + nearStringCost
	default:
		return cost + farStringCost
	}
}

// restriction is what is known of a filter on one variable.
type restriction struct {
	v variable
	// ranges, unless nil, hold every stored value that passes. If exact they hold no other.
	ranges []batch.Range
	exact  bool
	// selectivity is the share of the values, of those in the ranges, that pass.
	selectivity float64
	sampled     bool
	// kept is the share of all values that pass.
	kept float64
}

// restrictionOf returns what is known of a clause, or nil if it is not a filter on one variable.
func (p *planner) restrictionOf(c *clause) *restriction {
	if c.restriction != nil || c.kind != filterClause || c.volatile {
		return c.restriction
	}
	if vars := c.mentions.List(); len(vars) == 1 {
		c.restriction = &restriction{v: vars[0], selectivity: unknownSelectivity, kept: unknownSelectivity}
		if ranges, exact, ok := expr.Ranges(c.expr, vars[0], p.env); ok {
			c.restriction.ranges, c.restriction.exact = append([]batch.Range{}, ranges...), exact
			if c.restriction.selectivity = 0.9; exact {
				c.restriction.selectivity = 1
			}
		}
	}
	return c.restriction
}

func (c *clause) selectivity() float64 {
	switch {
	case c.restriction != nil:
		return c.restriction.kept
	case c.kind == bindClause || c.kind == optionalClause || c.kind == existsClause && c.join == exec.Mark:
		return 1
	}
	if op := opOf(c.expr); op == sparql.OpNotEqual || op == sparql.OpNot {
		return 0.9
	}
	return unknownSelectivity
}

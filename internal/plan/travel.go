package plan

import "github.com/weft/weft/internal/exec"

// typicalNodes stands in for the size of any cluster. The order of a page's rows must not depend on it.
const typicalNodes = 3

// placedBy returns the variable whose partitions a plan's rows are expected in.
func (c *partial) placedBy() variable {
	for at := c; at != nil && c.sortedBy == noVar; at = at.previous {
		if at.moved {
			return at.movedTo
		}
	}
	return c.sortedBy
}

// travel adds what it takes to bring some rows together with those of a relation that is placed by a key.
func (c *partial) travel(rows, theirs float64, key variable) {
	cost, moves := exec.TravelCost(rows, theirs, typicalNodes)
	if c.cost += cost; moves {
		c.moved, c.movedTo, c.sortedBy = true, key, noVar
	}
}

// travelToBuild is travel for a join of two plans.
func (o *ordering) travelToBuild(c *partial) {
	isKey := func(v variable) bool {
		at := o.indexOf(v)
		return at >= 0 && c.previous.distinct[at] > 0 && c.build.distinct[at] > 0
	}
	if own := c.previous.placedBy(); own != c.build.placedBy() || !isKey(own) {
		c.cost += c.build.rows * exec.MoveCost
		if !isKey(own) {
			c.travel(c.previous.rows, c.build.rows*exec.MoveCost/exec.BuildRowCost, c.build.placedBy())
		}
	}
}

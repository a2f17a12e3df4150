package weft

import (
	"cmp"

	"github.com/weft/weft/internal/attach"
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/store"
)

func init() {
	attach.Hook = func(s *store.Store, opts any) (any, error) {
		db, err := newDB(cmp.Or(opts.(*Options), &Options{}))
		if err != nil {
			return nil, err
		}
		return db.over(s), nil
	}
	attach.Spread = func(opened any, cluster plan.Cluster, tuning exec.Tuning) (*batch.Budget, int) {
		db := opened.(*DB)
		db.cluster, db.tuning = cluster, tuning
		db.store.SetReasoner(db.newReasoner())
		return db.budget, db.threads
	}
}

// Package attach lets a cluster build the root package's DB over a store of its own, without that being public API.
package attach

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/store"
)

// Hook is set by the root package. It takes a *weft.Options and returns a *weft.DB, neither of which can be named here.
var Hook func(s *store.Store, opts any) (db any, err error)

// Open returns a *weft.DB over a store, given a *weft.Options. Closing it closes the store.
func Open[DB, Options any](s *store.Store, opts Options) (db DB, err error) {
	opened, err := Hook(s, opts)
	if err != nil {
		return db, err
	}
	return opened.(DB), nil
}

// Spread has a *weft.DB that is not yet in use run its plans on a cluster, and returns its memory budget and threads.
// The root package sets it.
var Spread func(db any, cluster plan.Cluster, tuning exec.Tuning) (budget *batch.Budget, threads int)

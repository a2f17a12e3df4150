package weft

import (
	"cmp"

	"github.com/weft/weft/internal/attach"
	"github.com/weft/weft/internal/store"
)

func init() {
	attach.Hook = func(s *store.Store, opts any) (any, error) {
		db, err := newDB(cmp.Or(opts.(*Options), &Options{}))
		if err != nil {
			return nil, err
		}
		db.store = s
		s.SetReasoner(db.newReasoner())
		return db, nil
	}
}

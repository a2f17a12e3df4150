package weft

import (
	"context"

	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/update"
)

// Update runs a SPARQL update request as one transaction: all of its operations or, with an error, none. It
// returns once the changes are on disk. The options apply to every operation; [Dataset] stands for USING.
func (db *DB) Update(ctx context.Context, request string, opts ...QueryOption) (Changes, error) {
	// Parsing first keeps it out of the time in which other writers wait.
	parsed, err := db.parseUpdate(request, opts)
	if err != nil {
		return Changes{}, err
	}
	return db.Transact(ctx, func(tx *Tx) error { return tx.run(tx.ctx, parsed) })
}

// Update runs a SPARQL update request inside the transaction. See [DB.Update].
func (tx *Tx) Update(ctx context.Context, request string, opts ...QueryOption) error {
	parsed, err := tx.db.parseUpdate(request, opts)
	if err != nil {
		return err
	}
	ctx, release := untilEnd(ctx, tx.ctx)
	defer release()
	return tx.run(ctx, parsed)
}

func (tx *Tx) run(ctx context.Context, request *update.Request) error {
	return tx.write(func() error { return request.Run(ctx, tx.stored) })
}

func (db *DB) parseUpdate(text string, opts []QueryOption) (*update.Request, error) {
	settings, err := db.newSettings(opts)
	if err != nil {
		return nil, err
	}
	request := &update.Request{Plan: settings.plan, Loader: db.loader, Model: settings.model, OnOperation: settings.onOperation}
	if request.Update, err = sparql.ParseUpdate(text, settings.parse); err != nil {
		return nil, err
	}
	if err := settings.checkBindings("update", request.HasVariable); err != nil {
		return nil, err
	}
	return request, request.Check()
}

package weft

import (
	"context"

	"github.com/weft/weft/internal/store"
)

// Compact merges all changes into the base files now, which otherwise happens in the background once there
// are enough of them. That frees the space of deleted statements and unused terms.
func (db *DB) Compact(ctx context.Context) error { return db.store.Compact(ctx) }

// Settle is Compact if so much is pending that it would slow down the next Open. It is for a program that has
// finished writing and will end before a background merge could.
func (db *DB) Settle(ctx context.Context) error { return db.store.Settle(ctx) }

// Check reads the whole database and verifies its checksums and its structure. It changes nothing.
func (db *DB) Check(ctx context.Context) error { return db.store.Check(ctx) }

// Backup copies the database, as it is at one moment, to a new or empty folder. Queries and updates go on
// meanwhile, and it works on a database that is open read-only.
func (db *DB) Backup(ctx context.Context, dest string) error { return db.store.Backup(ctx, dest) }

// Restore makes a database in a new or empty folder from a backup.
func Restore(ctx context.Context, backup, dir string) error { return store.Restore(ctx, backup, dir) }

// BuildTextIndex does now what the first bds:search would: it indexes the words of all literals, unless that
// has been done. A large index is kept in the database's folder, and loads and merges then keep it up to date.
func (db *DB) BuildTextIndex(ctx context.Context) error {
	snapshot, err := db.store.SnapshotContext(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	_, err = snapshot.TextIndexes(ctx)
	return err
}

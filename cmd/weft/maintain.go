package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "check --db DIR", Short: "Verify every file of a database", Args: cobra.NoArgs}
	return maintenance(cmd, "Found no damage", weft.Options{ReadOnly: true}, func(db *weft.DB, _ []string) error { return db.Check(cmd.Context()) })
}

func compactCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "compact --db DIR", Short: "Merge all updates into the base files and free dead space", Args: cobra.NoArgs}
	return maintenance(cmd, "Compacted", weft.Options{MustExist: true}, func(db *weft.DB, _ []string) error { return db.Compact(cmd.Context()) })
}

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup --db DIR BACKUP",
		Short: "Copy a database to a new folder, also while it is in use",
		Args:  onePath("give the new folder to put the backup in"),
	}
	return maintenance(cmd, "Backed up", weft.Options{ReadOnly: true}, func(db *weft.DB, args []string) error { return db.Backup(cmd.Context(), args[0]) })
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore --db DIR BACKUP",
		Short: "Make a new database from a backup",
		Args:  onePath("give the folder of the backup to restore"),
	}
	var dir string
	requireDB(cmd, &dir)
	return timed(cmd, "Restored", func(args []string) error { return weft.Restore(cmd.Context(), args[0], dir) })
}

// maintenance completes a command that works on a folder or a cluster.
func maintenance(cmd *cobra.Command, done string, opts weft.Options, work func(db *weft.DB, args []string) error) *cobra.Command {
	var at location
	at.addLocationFlags(cmd)
	return timed(cmd, done, func(args []string) error {
		return at.use(cmd.Context(), &opts, func(db *weft.DB) error { return work(db, args) })
	})
}

// timed completes a command that does some work and then says how long that took.
func timed(cmd *cobra.Command, done string, work func(args []string) error) *cobra.Command {
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		start := time.Now()
		if err := work(args); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s in %v\n", done, since(start))
		return nil
	}
	return cmd
}

func onePath(otherwise string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return errors.New(otherwise)
		}
		return nil
	}
}

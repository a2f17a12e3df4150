package weft

import (
	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blob"
	"github.com/weft/weft/internal/federation"
	"github.com/weft/weft/internal/rules"
	"github.com/weft/weft/internal/spill"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/update"
)

// Errors to test for with [errors.Is].
var (
	// ErrClosed comes from using a DB or a Snapshot after its Close.
	ErrClosed = store.ErrClosed
	// ErrNoDatabase comes from opening a path that holds something else or, read-only, holds nothing.
	ErrNoDatabase = store.ErrNoDatabase
	// ErrLocked comes from opening a database for writing while it is open for writing elsewhere.
	ErrLocked = store.ErrLocked
	// ErrReadOnly comes from changing a database that was opened with [Options.ReadOnly].
	ErrReadOnly = store.ErrReadOnly
	// ErrMemoryLimit ends a query whose plan and buffers, which cannot spill, need more than is left of [Options.Memory].
	ErrMemoryLimit = batch.ErrMemory
	// ErrTempLimit ends a query that needs more than is left of [ResourceOptions.TempLimit].
	ErrTempLimit = spill.ErrLimit
	// ErrServiceNotAllowed ends a query whose SERVICE is not in [Options.AllowServices].
	ErrServiceNotAllowed = federation.ErrNotAllowed
	// ErrLoadNotAllowed ends an update whose LOAD is not in [Options.AllowLoads].
	ErrLoadNotAllowed = update.ErrNotAllowed
	// ErrNoGraph ends an update that clears, drops, copies, moves or adds a missing graph without SILENT.
	ErrNoGraph = update.ErrNoGraph
	// ErrGraphExists ends an update that creates an existing graph without SILENT.
	ErrGraphExists = update.ErrGraphExists
	// ErrTxDone comes from using a transaction that has ended. If a failure ended it, that is wrapped too.
	ErrTxDone = store.ErrTxDone
	// ErrNoStatement comes from asking why a statement holds that does not.
	ErrNoStatement = rules.ErrNoStatement
)

// Errors to test for with [errors.As], as pointers.
type (
	// SyntaxError is a fault in a query, an update or a document. Its fields are File, Line, Column and Message.
	SyntaxError = syntax.Error
	// ServiceError is the failure of a SERVICE call. Its fields are Endpoint and Err.
	ServiceError = federation.Error
	// LoadError is the failure of a LOAD to fetch or parse its document. Its fields are Source and Err.
	LoadError = update.LoadError
	// CorruptError is damage to a database file.
	CorruptError = blob.CorruptError
)

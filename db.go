package weft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/batch"
	"github.com/weft/weft/internal/blazegraph"
	"github.com/weft/weft/internal/exec"
	"github.com/weft/weft/internal/expr"
	"github.com/weft/weft/internal/federation"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/store"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/update"
	"github.com/weft/weft/rdf"
)

// Options configures a [DB]. A nil *Options is the zero value.
type Options struct {
	// ReadOnly opens a database that must exist already, as it is at that moment. It takes no lock, so it
	// works beside the one process that may write.
	ReadOnly bool
	// MustExist keeps Open from creating a database.
	MustExist bool
	// Memory, unless 0, gives the database's queries a budget of so many bytes of their own. By default all
	// the databases of the process share half of what the machine, or the process's cgroup, has.
	Memory int64
	// Resources, in place of Memory, shares a budget with chosen databases, and says where queries spill.
	Resources *Resources
	// Threads is the most goroutines that work on one query, load or dump. The default is GOMAXPROCS.
	Threads int
	// AllowServices lists what SERVICE may call: URLs with the scheme, host and port of an entry, at or
	// below its path. By default it may call nothing.
	AllowServices []string
	// AllowAnyService lets SERVICE call any HTTP or HTTPS URL. Set it only if every query is trusted.
	AllowAnyService bool
	// AllowLoads lists what an update's LOAD may read: URLs, matched as for AllowServices, and local files
	// and folders, as paths or file: URLs. By default it may read nothing.
	AllowLoads []string
	// AllowAnyLoad lets LOAD read any URL and any local file. Set it only if every update is trusted.
	AllowAnyLoad bool
	// ServiceTimeout bounds each SERVICE call, and each download by LOAD. The default is a minute.
	ServiceTimeout time.Duration
	// OnMergeError, if set, is called on another goroutine when merging updates into a folder's files fails
	// in the background, as on a full disk. No commit is lost, and the merge is tried again.
	OnMergeError func(error)
	// Blazegraph declares Blazegraph's prefixes, such as rdf: and xsd:, and follows it where it departs from the
	// standard: in DESCRIBE, regular expressions and the difference of two dates. Its extensions need no option.
	Blazegraph bool
	// Wikibase is the concept base of a Wikibase site, like "http://www.wikidata.org". It implies Blazegraph, and
	// adds the site's prefixes, the label service, and the geo services and functions.
	Wikibase string
}

// DB is a database. It is safe for concurrent use.
type DB struct {
	store     *store.Store
	threads   int
	budget    *batch.Budget
	cluster   plan.Cluster // nil on one machine
	tuning    exec.Tuning
	services  *federation.Client
	loader    *update.Loader
	dialect   blazegraph.Dialect
	functions atomic.Pointer[map[string]expr.Function] // replaced, never changed
	register  sync.Mutex                               // held to replace functions

	open context.Context // ends when Close is called
	stop context.CancelCauseFunc
}

// Open opens the database in a folder. Unless the options forbid it, it creates one if there is none.
func Open(dir string, opts *Options) (*DB, error) {
	opts = cmp.Or(opts, &Options{})
	db, err := newDB(opts)
	if err != nil {
		return nil, err
	}
	s, err := store.Open(dir, store.Options{ReadOnly: opts.ReadOnly, Create: !opts.MustExist, OnMergeError: opts.OnMergeError})
	if err != nil {
		return nil, err
	}
	return db.over(s), nil
}

// OpenMemory returns an empty database that lives in memory.
func OpenMemory(opts *Options) (*DB, error) {
	opts = cmp.Or(opts, &Options{})
	if opts.ReadOnly {
		return nil, errors.New("a database in memory cannot be read-only")
	}
	db, err := newDB(opts)
	if err != nil {
		return nil, err
	}
	return db.over(store.OpenMemory()), nil
}

// over gives a new database its store.
func (db *DB) over(s *store.Store) *DB {
	db.store = s
	s.SetReasoner(db.newReasoner())
	return db
}

func newDB(opts *Options) (*DB, error) {
	if opts.Memory < 0 || opts.Threads < 0 || opts.ServiceTimeout < 0 {
		return nil, errors.New("the memory, threads and service timeout cannot be negative")
	}
	services, err := federation.New(federation.Options{Allow: opts.AllowServices, AllowAny: opts.AllowAnyService, Timeout: opts.ServiceTimeout})
	if err != nil {
		return nil, err
	}
	loader, err := update.NewLoader(opts.AllowLoads, opts.AllowAnyLoad, opts.ServiceTimeout)
	if err != nil {
		return nil, err
	}
	db := &DB{threads: cmp.Or(opts.Threads, runtime.GOMAXPROCS(0)), services: services, loader: loader}
	if db.dialect, err = blazegraph.New(opts.Blazegraph, opts.Wikibase); err != nil {
		return nil, err
	}
	db.open, db.stop = context.WithCancelCause(context.Background())
	resources, err := opts.resources()
	if err != nil {
		return nil, err
	}
	db.budget = resources.budget
	db.functions.Store(&map[string]expr.Function{})
	return db, nil
}

// Close stops a running load, rolls back an open transaction and releases the database. Snapshots and Rows
// that are open stay usable until their own Close.
func (db *DB) Close() error {
	db.stop(ErrClosed)
	db.services.Close()
	db.loader.Close()
	return db.store.Close()
}

// Query runs a query on the database as it is now. See [Snapshot.Query].
func (db *DB) Query(ctx context.Context, query string, opts ...QueryOption) (*Rows, error) {
	return onSnapshot(db.under(ctx), func(s *Snapshot) (*Rows, error) { return s.Query(ctx, query, opts...) })
}

// Explain returns a query's plan on the database as it is now. See [Snapshot.Explain].
func (db *DB) Explain(ctx context.Context, query string, opts ...QueryOption) (string, error) {
	return onSnapshot(db.under(ctx), func(s *Snapshot) (string, error) { return s.Explain(ctx, query, opts...) })
}

// Info describes the database as it is now.
func (db *DB) Info() (Info, error) { return onSnapshot(db, (*Snapshot).Info) }

// Dump writes the database as it is now. See [Snapshot.Dump].
func (db *DB) Dump(ctx context.Context, w io.Writer, opts *DumpOptions) error {
	s, err := db.under(ctx).Snapshot()
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Dump(ctx, w, opts)
}

func onSnapshot[T any](of interface{ Snapshot() (*Snapshot, error) }, f func(*Snapshot) (T, error)) (result T, err error) {
	s, err := of.Snapshot()
	if err != nil {
		return result, err
	}
	defer s.Close()
	return f(s)
}

// SetUnionDefaultGraph chooses what a query without FROM reads as its default graph: the duplicate-free
// union of all graphs, or only the statements loaded without a graph. The database remembers the choice.
func (db *DB) SetUnionDefaultGraph(on bool) error {
	return db.store.SetUnionDefaultGraph(on)
}

// Function is a SPARQL function written in Go. It is called from many goroutines at once, once for each
// row. Returning an error makes the expression an error in SPARQL's sense, so that a FILTER drops the row
// and a BIND leaves its variable unbound. A panic fails the query.
type Function func(args []rdf.Term) (rdf.Term, error)

// RegisterFunction makes a function available under an IRI to the queries that start afterwards.
func (db *DB) RegisterFunction(iri string, f Function) error {
	if err := text.CheckIRI(iri); err != nil {
		return fmt.Errorf("function name: %w", err)
	}
	if f == nil {
		return fmt.Errorf("the function <%s> is nil", iri)
	}
	db.register.Lock()
	defer db.register.Unlock()
	functions := maps.Clone(*db.functions.Load())
	functions[iri] = expr.Function(f)
	db.functions.Store(&functions)
	return nil
}

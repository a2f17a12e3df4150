// Package namespace keeps the databases of one server under their names.
//
// The default one is the server's own folder. Each other is a database in the folder "namespaces" inside that,
// so the command line can load, check and back up any of them. A server in memory keeps all in memory.
package namespace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/internal/vfs"
)

// MaxNamespaces bounds a catalog, since each holds files open.
const MaxNamespaces = 10_000

const (
	folderName = "namespaces"
	// draftMark starts the names of the folders that are being made or removed. A crash may leave some.
	draftMark = ".draft-"
)

// The failures of a catalog.
var (
	ErrNotFound = errors.New("there is no such namespace")
	ErrExists   = errors.New("the namespace exists already")
	ErrName     = errors.New(`the name of a namespace is 1 to 100 ASCII letters, digits, "_" and "-"`)
	ErrFixed    = errors.New("a cluster holds one database, so namespaces can be neither created nor deleted: use named graphs, or another cluster")
	ErrTooMany  = fmt.Errorf("a server has at most %d namespaces", MaxNamespaces)
)

// validName is compiled on demand, since that takes longer than a small query.
var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`) })

// CheckName returns an error unless a namespace may have the name.
func CheckName(name string) error {
	if !validName().MatchString(name) {
		return named(name, ErrName)
	}
	return nil
}

// Namespace is a database with its name. It does not change.
type Namespace struct {
	Name string
	DB   *weft.DB
	// Properties are its settings in Blazegraph's terms. They are nil if it was given none.
	Properties Properties
}

// Config says where a catalog lives.
type Config struct {
	// Dir is the folder of the default database, or empty if that is in memory.
	Dir string
	// Default is the name of the default database.
	Default string
	// Fixed refuses to create and to delete namespaces.
	Fixed bool
	// Options opens the others.
	Options weft.Options
}

// Catalog is the namespaces of a server. It is safe for concurrent use.
type Catalog struct {
	Config
	home *weft.DB // the default database, which is the caller's to close

	changing sync.Mutex // held throughout a creation or a deletion
	mu       sync.RWMutex
	byName   map[string]*Namespace
}

// Open opens the namespaces beside a default database.
func Open(home *weft.DB, config Config) (*Catalog, error) {
	c := &Catalog{Config: config, home: home, byName: make(map[string]*Namespace)}
	properties, err := readProperties(c.Dir)
	if err != nil {
		return nil, err
	}
	c.byName[c.Default] = &Namespace{c.Default, home, properties}
	if c.Dir != "" {
		if err := c.openFolders(); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

func (c *Catalog) openFolders() error {
	entries, err := os.ReadDir(c.folder(""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, draftMark) && !c.Options.ReadOnly:
			err = os.RemoveAll(c.folder(name))
		case strings.HasPrefix(name, ".") || entry.Type().IsRegular():
			continue
		case name == c.Default:
			err = fmt.Errorf("%s has the name of the default namespace", c.folder(name))
		case !validName().MatchString(name):
			err = fmt.Errorf("%s: %w", c.folder(name), ErrName)
		default:
			err = c.open(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) open(name string) error {
	properties, err := readProperties(c.folder(name))
	if err != nil {
		return err
	}
	opts := c.Options
	opts.MustExist = true
	db, err := weft.Open(c.folder(name), &opts)
	if err == nil {
		c.set(name, &Namespace{name, db, properties})
	}
	return err
}

func (c *Catalog) folder(name string) string { return filepath.Join(c.Dir, folderName, name) }

func (c *Catalog) set(name string, ns *Namespace) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName[name] = ns; ns == nil {
		delete(c.byName, name)
	}
}

func named(name string, err error) error { return fmt.Errorf("%s: %w", text.Quote(name), err) }

// Get returns a namespace. The empty name is that of the default one.
func (c *Catalog) Get(name string) (*Namespace, error) {
	if name == "" {
		name = c.Default
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	if ns := c.byName[name]; ns != nil {
		return ns, nil
	}
	return nil, named(name, ErrNotFound)
}

// All returns the namespaces in order of name.
func (c *Catalog) All() []*Namespace {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.SortedFunc(maps.Values(c.byName), func(a, b *Namespace) int { return strings.Compare(a.Name, b.Name) })
}

// Close closes all databases but the default one.
func (c *Catalog) Close() (err error) {
	c.changing.Lock()
	defer c.changing.Unlock()
	for _, ns := range c.All() {
		if c.set(ns.Name, nil); ns.DB != c.home {
			err = errors.Join(err, ns.DB.Close())
		}
	}
	return err
}

func (c *Catalog) draft() string { return c.folder(draftMark + rand.Text()) }

// rename moves a folder among the namespaces, durably.
func (c *Catalog) rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return errors.Join(vfs.OS{}.SyncDir(c.folder("")), vfs.OS{}.SyncDir(c.Dir))
}

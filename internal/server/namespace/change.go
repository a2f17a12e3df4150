package namespace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft/weft"
)

// Create adds an empty namespace, which appears only once prepare has set its database up.
func (c *Catalog) Create(name string, properties Properties, prepare func(*weft.DB) error) (*Namespace, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	c.changing.Lock()
	defer c.changing.Unlock()
	var err error
	switch all := c.All(); {
	// Some file systems do not tell such names apart.
	case slices.ContainsFunc(all, func(ns *Namespace) bool { return strings.EqualFold(ns.Name, name) }):
		err = named(name, ErrExists)
	case c.Fixed:
		err = ErrFixed
	case len(all) >= MaxNamespaces:
		err = ErrTooMany
	case name == c.Default:
		if err = prepare(c.home); err == nil {
			err = writeProperties(c.Dir, properties)
		}
		if err == nil {
			c.set(name, &Namespace{name, c.home, properties})
		}
	case c.Dir == "":
		err = c.createInMemory(name, properties, prepare)
	default:
		err = c.createOnDisk(name, properties, prepare)
	}
	if err != nil {
		return nil, err
	}
	return c.Get(name)
}

func (c *Catalog) createInMemory(name string, properties Properties, prepare func(*weft.DB) error) error {
	db, err := weft.OpenMemory(&c.Options)
	if err != nil {
		return err
	}
	if err := prepare(db); err != nil {
		return errors.Join(err, db.Close())
	}
	c.set(name, &Namespace{name, db, properties})
	return nil
}

func (c *Catalog) createOnDisk(name string, properties Properties, prepare func(*weft.DB) error) error {
	draft := c.draft()
	defer os.RemoveAll(draft)
	db, err := weft.Open(draft, &c.Options)
	if err != nil {
		return err
	}
	if err := errors.Join(prepare(db), db.Close(), writeProperties(draft, properties)); err != nil {
		return err
	}
	if err := c.rename(draft, c.folder(name)); err != nil {
		return err
	}
	return c.open(name)
}

// Delete removes a namespace with its data. Queries that are running on it finish. The default one is emptied,
// and is back when it is created again or the server restarts.
func (c *Catalog) Delete(ctx context.Context, name string) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	ns, err := c.Get(name)
	if err != nil {
		return err
	}
	if c.Fixed {
		return ErrFixed
	}
	if ns.DB == c.home {
		return c.deleteDefault(ctx)
	}
	c.set(name, nil)
	if err := ns.DB.Close(); err != nil || c.Dir == "" {
		return err
	}
	draft := c.draft()
	if err := c.rename(c.folder(name), draft); err != nil {
		return errors.Join(err, c.open(name))
	}
	return os.RemoveAll(draft)
}

func (c *Catalog) deleteDefault(ctx context.Context) error {
	if err := c.home.ClearRules(ctx); err != nil {
		return err
	}
	if _, err := c.home.Update(ctx, "DROP ALL"); err != nil {
		return err
	}
	c.set(c.Default, nil)
	return writeProperties(c.Dir, nil)
}

// Backup copies each namespace, as it is when its turn comes, to an empty folder that a server can start on.
func (c *Catalog) Backup(ctx context.Context, dest string) error {
	home, _ := c.Get("")
	if home == nil {
		home = &Namespace{DB: c.home}
	}
	if err := home.backup(ctx, dest); err != nil {
		return err
	}
	for _, ns := range c.All() {
		if ns.DB == c.home {
			continue
		}
		if err := ns.backup(ctx, filepath.Join(dest, folderName, ns.Name)); err != nil {
			return err
		}
	}
	return nil
}

func (ns *Namespace) backup(ctx context.Context, dest string) error {
	if err := ns.DB.Backup(ctx, dest); err != nil {
		return err
	}
	return writeProperties(dest, ns.Properties)
}

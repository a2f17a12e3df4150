package replica

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/cluster/cache"
	"github.com/weft/weft/internal/cluster/catalog"
	"github.com/weft/weft/internal/cluster/objects"
	"github.com/weft/weft/internal/store"
)

// names is what the names of a database's objects start with. All but the marker go on with a number that only one
// term has, so no two writers use one name, and the collector can tell whose an object is.
type names string

const (
	namePrefix   = "weft-"
	markerSuffix = "cluster"
)

func namesOf(id string) names { return names(namePrefix + id + "-") }

func (n names) marker() string { return string(n) + markerSuffix }

// file returns the object for a name of the store's, which starts with a serial number.
func (n names) file(name string) string { return string(n) + strings.TrimPrefix(name, namePrefix) }

func (n names) manifest(term, generation uint64) string {
	return fmt.Sprintf("%s%d-manifest-%d", n, term, generation)
}

func (n names) entry(term uint64, v store.Version) string {
	return fmt.Sprintf("%s%d-log-%d-%d", n, term, v.Generation, v.Commit)
}

// ordinal returns the count of the term that wrote an object, if any did.
func (n names) ordinal(object string) (uint64, bool) {
	digits, _, _ := strings.Cut(strings.TrimPrefix(object, string(n)), "-")
	number, err := strconv.ParseUint(digits, 10, 64)
	return catalog.Ordinal(number), err == nil
}

// findDatabase makes sure that a catalog and a bucket are of one database. Equal addresses do not show that: a folder
// may not be shared, and S3's endpoint is no part of one. So whoever creates the database first leaves a marker.
func findDatabase(ctx context.Context, c *catalog.Catalog, bucket objects.Bucket) (names, error) {
	db, err := c.Database(ctx, nil)
	if err == nil && db.ID == "" {
		db, err = createDatabase(ctx, c, bucket)
	}
	if err != nil {
		return "", err
	}
	if db.Store != bucket.URL() {
		return "", fmt.Errorf("the cluster's store is %s, not %s", db.Store, bucket.URL())
	}
	n := namesOf(db.ID)
	if _, err = bucket.Size(ctx, n.marker()); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s, as this machine sees it, is not the cluster's store: it lacks %s", db.Store, n.marker())
	} else if err != nil {
		return "", cache.Unavailable(err)
	}
	return n, nil
}

func createDatabase(ctx context.Context, c *catalog.Catalog, bucket objects.Bucket) (catalog.Database, error) {
	existing, err := bucket.List(ctx, namePrefix)
	if err != nil {
		return catalog.Database{}, cache.Unavailable(err)
	}
	for _, o := range existing {
		if strings.HasSuffix(o.Name, markerSuffix) || strings.Contains(o.Name, "/") {
			continue
		}
		db, err := c.Database(ctx, nil) // Another node may have been quicker.
		if err == nil && db.ID == "" {
			err = fmt.Errorf("%s holds a database that this etcd and key prefix do not know, with %s", bucket.URL(), o.Name)
		}
		return db, err
	}
	proposed := catalog.Database{ID: fmt.Sprintf("%016x", rand.Uint64()), Store: bucket.URL()}
	marker, content := namesOf(proposed.ID).marker(), strings.NewReader(catalog.Encode(proposed))
	if err := bucket.Put(ctx, marker, content, content.Size()); err != nil {
		return catalog.Database{}, cache.Unavailable(err)
	}
	db, err := c.Database(ctx, &proposed)
	if err == nil && db.ID != proposed.ID {
		_ = bucket.Remove(ctx, []objects.Object{{Name: marker}}) // It does no harm if it stays.
	}
	return db, err
}

// listed returns the objects of the files in a manifest.
func (n names) listed(object string, manifest []byte) ([]string, error) {
	files, err := store.ListedFiles(object, manifest)
	for i, name := range files {
		files[i] = n.file(name)
	}
	return files, err
}

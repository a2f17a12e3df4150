package blazegraph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/ingest"
	"github.com/weft/weft/internal/server/jobs"
	"github.com/weft/weft/internal/server/namespace"
	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/syntax/text"
	"github.com/weft/weft/rdf"
)

// loadedSuffix marks the files that the data loader has loaded, so that it leaves them out next time.
const loadedSuffix = ".good"

// loadFiles is the data loader. It loads all files or none.
func (a *API) loadFiles(c *call.Call) error {
	start := time.Now()
	p, err := readProperties(c)
	if err != nil {
		return err
	}
	for key, value := range p {
		p[key] = strings.TrimSpace(value)
	}
	if p["fileOrDirs"] == "" || p["propertyFile"] == "" {
		return call.Refuse(http.StatusBadRequest, "the data loader needs the properties fileOrDirs and propertyFile")
	}
	for _, key := range []string{"defaultGraph", "baseURI"} {
		if err := text.CheckIRI(p[key]); p[key] != "" && err != nil {
			return call.Refuse(http.StatusBadRequest, "%s: %v", key, err)
		}
	}
	name := cmp.Or(p["namespace"], defaultName)
	ctx, err := c.Begin(jobs.Load, name, "dataloader "+p["fileOrDirs"])
	if err != nil {
		return err
	}
	files, err := a.findFiles(p["fileOrDirs"], p["format"])
	if err != nil {
		return err
	}
	ns, err := a.Namespaces.Get(name)
	if errors.Is(err, namespace.ErrNotFound) {
		ns, err = a.createFromFile(c, name, p["propertyFile"])
	}
	if err != nil {
		return err
	}
	stats, err := a.load(ctx, c, ns, files, p)
	if err == nil && flag(p, "closure", false) {
		err = infer(ctx, ns.DB, ns.Properties)
	}
	if err != nil {
		return err
	}
	if flag(p, "durableQueues", true) {
		markLoaded(c, files)
	}
	return c.Reply(textType, dataElement("modified", stats.Read, start)+
		fmt.Sprintf("DATALOADER-SERVLET: Loaded %s with properties: %s", name, p["propertyFile"]))
}

// markLoaded only logs a failure, since the load has been committed.
func markLoaded(c *call.Call, files []weft.Source) {
	for _, file := range files {
		if err := os.Rename(file.Name, file.Name+loadedSuffix); err != nil {
			c.Log().Warn("a loaded file could not be renamed", "error", err)
		}
	}
}

// admit returns the absolute form of a path on the allowlist.
func (a *API) admit(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err == nil && !a.Documents.Admits(path) {
		err = call.Refuse(http.StatusForbidden, "%s is not on the allowlist: see --allow-load", text.Quote(path))
	}
	return path, err
}

// findFiles lists the RDF files at and below some paths. A file that is named outright may have any extension if
// there is a format.
func (a *API) findFiles(paths, formatName string) (files []weft.Source, err error) {
	fallback, ok := syntax.ByName(formatName)
	if !ok && formatName != "" {
		return nil, call.Refuse(http.StatusBadRequest, "%s is not an RDF format", text.Quote(formatName))
	}
	for root := range strings.SplitSeq(paths, ",") {
		if root = strings.TrimSpace(root); root == "" {
			continue
		}
		if root, err = a.admit(root); err != nil {
			return nil, err
		}
		if info, err := os.Stat(root); err != nil {
			return nil, unreadable(err)
		} else if info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is followed
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return unreadable(err)
			}
			format, known := syntax.ByFileName(path)
			switch hidden := path != root && strings.HasPrefix(entry.Name(), "."); {
			case hidden && entry.IsDir():
				return fs.SkipDir
			case hidden || entry.IsDir() || !known && path != root:
				return nil
			case !known && fallback == "":
				return call.Refuse(http.StatusBadRequest, "%s: the name tells no RDF format, and there is no property format", text.Quote(path))
			}
			files = append(files, weft.Source{Name: path, Format: weft.Format(cmp.Or(format, fallback))})
			return a.withFile(path, func(*io.SectionReader) error { return nil })
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(files, func(a, b weft.Source) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(files), nil
}

// unreadable may name the file, since the client did.
func unreadable(err error) error { return call.Refuse(http.StatusBadRequest, "%v", err) }

func (a *API) withFile(path string, f func(*io.SectionReader) error) error {
	path, err := a.admit(path)
	if err != nil {
		return err
	}
	file, err := a.Documents.Open(path)
	if err != nil {
		return unreadable(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return f(io.NewSectionReader(file, 0, info.Size()))
}

func (a *API) createFromFile(c *call.Call, name, path string) (ns *namespace.Namespace, err error) {
	err = a.withFile(path, func(file *io.SectionReader) error {
		p, err := parseProperties(file)
		if err == nil {
			ns, err = a.create(c, name, p)
		}
		return err
	})
	return ns, err
}

func (a *API) load(ctx context.Context, c *call.Call, ns *namespace.Namespace, files []weft.Source, p namespace.Properties) (weft.LoadStats, error) {
	m := a.modeOf(ns.Properties)
	graph, err := m.unnamed(ns.DB)
	if err != nil {
		return weft.LoadStats{}, err
	}
	if p["defaultGraph"] != "" {
		graph = rdf.IRI(p["defaultGraph"])
	}
	target := m.target(nil, graph)
	if len(files) > 0 && !slices.ContainsFunc(files, func(file weft.Source) bool { return !target.SuitsBulk(file.Format) }) {
		return ns.DB.Load(ctx, target.BulkOptions(p["baseURI"], c.Report), files...)
	}
	sources := make([]ingest.Source, len(files))
	for i, file := range files {
		sources[i] = func(blankPrefix string, each func(rdf.Quad) error) error {
			return a.withFile(file.Name, func(body *io.SectionReader) error {
				ownIRI, err := syntax.FileIRI(file.Name)
				if err != nil {
					return err
				}
				body = ingest.Section(ctx, body, body.Size())
				return ingest.Document{Name: file.Name, Format: file.Format, Base: cmp.Or(p["baseURI"], ownIRI), Body: body}.Read(blankPrefix, each)
			})
		}
	}
	return target.InsertAll(ctx, ns.DB, sources...)
}

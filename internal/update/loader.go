package update

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/weft/weft/internal/federation"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/termkey"
)

// ErrNotAllowed is the cause of a [LoadError] for a document that is not on the allowlist.
var ErrNotAllowed = errors.New("the document is not on the allowlist")

// maxPathBytes bounds the work of resolving a path. It is Linux's own limit.
const maxPathBytes = 4096

// Loader reads the documents that LOAD may read. It is safe for concurrent use.
type Loader struct {
	allowAny bool
	roots    []root
	web      *federation.Client
}

// root is a file or a folder that may be read, by the name it was given and with its links resolved.
type root struct{ given, resolved string }

// NewLoader returns a loader for anything, or for what is at or below the entries of an allowlist: HTTP
// URLs, file: URLs and paths. The timeout bounds each download.
func NewLoader(allow []string, allowAny bool, timeout time.Duration) (l *Loader, err error) {
	l = &Loader{allowAny: allowAny}
	web := federation.Options{AllowAny: allowAny, Timeout: timeout}
	for _, entry := range allow {
		if strings.Contains(entry, "://") && !isFile(entry) {
			web.Allow = append(web.Allow, entry)
			continue
		}
		r, err := newRoot(entry)
		if err != nil {
			return nil, fmt.Errorf("allowed for LOAD: %w", err)
		}
		l.roots = append(l.roots, r)
	}
	l.web, err = federation.New(web)
	return l, err
}

func isFile(iri string) bool {
	scheme, _, ok := strings.Cut(iri, ":")
	return ok && strings.EqualFold(scheme, "file")
}

func newRoot(name string) (r root, err error) {
	if name == "" { // It would stand for the working directory.
		return r, errors.New("the path is empty")
	}
	if isFile(name) {
		r.given, err = source.FilePath(name)
	} else {
		r.given, err = filepath.Abs(name)
	}
	if err == nil {
		r.resolved, err = filepath.EvalSymlinks(r.given)
	}
	return r, err
}

// Close drops the connections that are kept for reuse.
func (l *Loader) Close() { l.web.Close() }

// Read parses the document at an IRI.
func (l *Loader) Read(ctx context.Context, iri string, opts source.Options, to func(s, p, o, g []byte) error) error {
	if isFile(iri) {
		return l.readFile(ctx, iri, opts, to)
	}
	err := l.web.Get(ctx, iri, acceptRDF, func(r federation.Response) error {
		opts.Base = r.URL.String()
		format, known := syntax.ByMediaType(r.ContentType)
		if !known {
			format, known = formatByName(r.URL.Path, iri)
		}
		if !known {
			return fmt.Errorf("neither the type %q nor the name tells an RDF format", r.ContentType)
		}
		return source.Read(ctx, []source.Document{{Name: path.Base(r.URL.Path), Format: format, Stream: r.Body, Size: source.Unknown}}, opts, termkey.QuadFunc(to))
	})
	if errors.Is(err, federation.ErrNotAllowed) {
		return ErrNotAllowed
	}
	return err
}

var acceptRDF = func() string {
	var types []string
	for _, format := range syntax.Formats() {
		types = append(types, format.MediaType())
	}
	return strings.Join(types, ", ") + ", */*;q=0.1"
}()

// formatByName also tries the name that was asked for, since redirects often lead to one without meaning.
func formatByName(final, asked string) (syntax.Format, bool) {
	format, known := syntax.ByFileName(final)
	if u, err := url.Parse(asked); !known && err == nil {
		return syntax.ByFileName(u.Path)
	}
	return format, known
}

func (l *Loader) readFile(ctx context.Context, iri string, opts source.Options, to termkey.QuadFunc) error {
	name, err := source.FilePath(iri)
	if err != nil {
		return err
	}
	file, err := l.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	format, known := syntax.ByFileName(name)
	if !known {
		return errors.New("the name does not tell an RDF format")
	}
	opts.Base = iri
	return source.Read(ctx, []source.Document{{Name: filepath.Base(name), Format: format, Stream: file, Size: source.Unknown}}, opts, to)
}

// Open opens a regular file, named by an absolute path, if the loader admits it.
func (l *Loader) Open(name string) (*os.File, error) {
	if l.allowAny {
		return openRegular(name, os.Open)
	}
	r, resolved, err := l.locate(name)
	if err != nil {
		return nil, err
	}
	return openRegular(resolved, r.open)
}

// Admits reports whether both an absolute path and the place that its links lead to are on the allowlist.
func (l *Loader) Admits(name string) bool {
	if l.allowAny {
		return true
	}
	_, _, err := l.locate(name)
	return err == nil
}

// locate judges the name before it follows any link, so that the answer tells nothing about other files.
func (l *Loader) locate(name string) (r root, resolved string, err error) {
	if len(name) > maxPathBytes {
		return r, "", fmt.Errorf("the path is longer than %d bytes", maxPathBytes)
	}
	r, ok := l.rootOf(name)
	if ok {
		resolved = resolve(name)
		r, ok = l.rootOf(resolved)
	}
	if !ok {
		return r, "", ErrNotAllowed
	}
	return r, resolved, nil
}

func (l *Loader) rootOf(name string) (root, bool) {
	for _, r := range l.roots {
		if within(r.given, name) || within(r.resolved, name) {
			return r, true
		}
	}
	return root{}, false
}

func within(folder, name string) bool {
	relative, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(relative)
}

// resolve follows the links in as much of a path as exists.
func resolve(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(resolve(parent), filepath.Base(name))
	}
	return name
}

// open stays inside the root even if a link has been swapped since the name was resolved.
func (r root) open(resolved string) (*os.File, error) {
	relative, err := filepath.Rel(r.resolved, resolved)
	if err != nil {
		return nil, err
	}
	if relative == "." {
		return os.Open(resolved)
	}
	return os.OpenInRoot(r.resolved, relative)
}

// openRegular looks before it opens, because opening a named pipe blocks.
func openRegular(name string, open func(string) (*os.File, error)) (*os.File, error) {
	switch info, err := os.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	}
	return open(name)
}

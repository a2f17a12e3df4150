// Package source finds RDF documents among files, folders and streams, and reads them on all cores: a
// large document is split among the sinks, and small ones are dealt out whole.
package source

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/syntax"
)

// Document is one file or stream.
type Document struct {
	// Name is the path of a file, or what messages call a stream.
	Name   string
	Format syntax.Format
	// Stream is nil for a file.
	Stream io.Reader
	// Size is the length before decompression, or Unknown.
	Size int64
}

// Unknown is the size of a stream or a pipe.
const Unknown = -1

// Find returns the document in a stream or, if that is nil, in the named file. It has the given format, or
// else the one that its name says. For a folder Find returns, in order of name, the files at any depth
// that are not hidden and have an extension that only RDF uses.
func Find(name string, stream io.Reader, format syntax.Format) ([]Document, error) {
	size := int64(Unknown)
	if stream == nil {
		switch info, err := os.Stat(name); {
		case err != nil:
			return nil, err
		case info.IsDir():
			return walk(name)
		case info.Mode().IsRegular():
			size = info.Size()
		}
	}
	format, err := formatOf(name, format)
	if err != nil {
		return nil, err
	}
	return []Document{{Name: name, Format: format, Stream: stream, Size: size}}, nil
}

func walk(folder string) (found []Document, err error) {
	root := folder + string(filepath.Separator) // so that a link to a folder is followed
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && path != root && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		format, known := syntax.ByFileName(path)
		if err != nil || hidden || !known || isGeneric(entry.Name()) {
			return err
		}
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			found = append(found, Document{Name: path, Format: format, Size: info.Size()})
		}
		return err
	})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s: the folder has no RDF files", folder)
	}
	return found, err
}

// isGeneric reports a name like package.json or pom.xml.gz, which is seldom RDF unless someone points at it.
func isGeneric(name string) bool {
	extension := syntax.Extension(name)
	return extension == ".json" || extension == ".xml"
}

func formatOf(name string, given syntax.Format) (syntax.Format, error) {
	const choices = "nt nq ttl trig rdfxml jsonld"
	if given != "" {
		if format, ok := syntax.ByName(string(given)); ok {
			return format, nil
		}
		return "", fmt.Errorf("%q is not an RDF format: use one of %s", given, choices)
	}
	if format, ok := syntax.ByFileName(name); ok {
		return format, nil
	}
	return "", fmt.Errorf("%s: the name does not tell the format: give one of %s", name, choices)
}

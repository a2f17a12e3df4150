// Package w3c lets tests run the W3C suites: it finds them, reads their manifests, and compares graphs and
// solutions up to the naming of blank nodes. Its functions fail the test rather than return errors.
package w3c

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/testkit"
)

// Dir returns the folder of shared test data, which has the suites in its subfolder w3c: $WEFT_SHARED, or
// else "shared" beside the module. Without it the test is skipped, except in CI, where it fails.
func Dir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("WEFT_SHARED")
	if dir == "" {
		dir = filepath.Join(moduleRoot(t), "..", "shared")
	}
	dir = absolute(t, dir)
	_, err := os.Stat(filepath.Join(dir, "w3c"))
	testkit.Need(t, err, "clone https://github.com/w3c/rdf-tests to DIR/w3c and set WEFT_SHARED=DIR")
	return dir
}

func moduleRoot(t testing.TB) string {
	t.Helper()
	for dir := absolute(t, "."); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the working directory is not inside the module")
	return ""
}

func absolute(t testing.TB, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// File is a document of a suite.
type File struct {
	Path string
	IRI  string // its base, and the name of the graph that it is loaded into
}

// Text returns the file's content.
func (f File) Text(t testing.TB) string {
	t.Helper()
	content, err := os.ReadFile(f.Path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// pathOf returns the path that a file: IRI names.
func pathOf(t testing.TB, iri string) string {
	t.Helper()
	path, err := source.FilePath(iri)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

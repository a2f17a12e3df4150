package source

import (
	"io"
	"os"

	"github.com/weft/weft/internal/sparql"
	"github.com/weft/weft/internal/syntax"
	"github.com/weft/weft/internal/syntax/text"
)

// ReadSPARQL reads a query, an update or rules, which may be compressed and may have a byte order mark.
func ReadSPARQL(r io.Reader, name string) (string, error) {
	plain, err := syntax.Decompress(r)
	if err != nil {
		return "", named(name, err)
	}
	defer plain.Close()
	decoded, err := text.DecodeMarked(plain, name)
	if err != nil {
		return "", named(name, err)
	}
	// One byte over the limit is enough for the parser to refuse.
	content, err := io.ReadAll(io.LimitReader(decoded, sparql.MaxSize+1))
	return string(content), named(name, err)
}

// ReadSPARQLFile is [ReadSPARQL] for a file, and also returns the file's IRI, which is the base of its text.
func ReadSPARQLFile(path string) (content, base string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	if base, err = syntax.FileIRI(path); err == nil {
		content, err = ReadSPARQL(file, path)
	}
	return content, base, err
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/source"
)

// sparqlText is a query or an update, and where it came from.
type sparqlText struct {
	name, text, base string
	prefixes         map[string]string // that it need not declare
}

func (s sparqlText) options() []weft.QueryOption {
	return []weft.QueryOption{weft.Base(s.base), weft.Prefixes(s.prefixes)}
}

// sparqlOf returns the one query or update, as kind says, that is the argument or is in the file.
func sparqlOf(ctx context.Context, kind string, args []string, file, base string) (sparqlText, error) {
	switch {
	case file != "" && len(args) == 0:
		return readSPARQL(ctx, file, base)
	case file == "" && len(args) == 1 && isSPARQLFile(args[0]) && !strings.ContainsAny(args[0], "{<"):
		return sparqlText{}, fmt.Errorf("to read the %s from a file, give --file %s", kind, args[0])
	case file == "" && len(args) == 1:
		return sparqlText{name: kind, text: args[0], base: base}, nil
	default:
		return sparqlText{}, fmt.Errorf("give one %s, in quotes or with --file", kind)
	}
}

// locate puts the text's name on a syntax error that is not in some other document.
func (s sparqlText) locate(err error) error {
	if fault, ok := errors.AsType[*weft.SyntaxError](err); ok && fault.File == "" {
		fault.File = s.name
	}
	return err
}

// readSPARQL reads a file, or standard input for "-". The base, unless it is empty, replaces the file's own.
func readSPARQL(ctx context.Context, path, base string) (s sparqlText, err error) {
	if s.name = path; path == "-" {
		s.name = "stdin"
		s.text, err = source.ReadSPARQL(stdin(ctx), s.name)
	} else {
		s.text, s.base, err = source.ReadSPARQLFile(path)
	}
	s.base = cmp.Or(base, s.base)
	return s, err
}

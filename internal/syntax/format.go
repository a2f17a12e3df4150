package syntax

import (
	"mime"
	"path"
	"slices"
	"strings"
)

// Format is the name of an RDF syntax.
type Format string

// The formats.
const (
	NTriples Format = "nt"
	NQuads   Format = "nq"
	Turtle   Format = "ttl"
	TriG     Format = "trig"
	RDFXML   Format = "rdfxml"
	JSONLD   Format = "jsonld"
)

// Formats returns all the formats.
func Formats() []Format { return []Format{NTriples, NQuads, Turtle, TriG, RDFXML, JSONLD} }

// labels are what a format is known by, in lower case. The first of each kind is the standard one.
type labels struct{ names, extensions, mediaTypes []string }

var known = map[Format]labels{
	NTriples: {
		[]string{"nt", "ntriples", "n-triples"}, []string{".nt", ".ntriples"}, []string{"application/n-triples"},
	},
	NQuads: {
		[]string{"nq", "nquads", "n-quads"}, []string{".nq", ".nquads"}, []string{"application/n-quads", "text/x-nquads"},
	},
	Turtle: {
		[]string{"ttl", "turtle"}, []string{".ttl", ".turtle"}, []string{"text/turtle", "application/x-turtle"},
	},
	TriG: {
		[]string{"trig"}, []string{".trig"}, []string{"application/trig", "application/x-trig"},
	},
	RDFXML: {
		[]string{"rdfxml", "rdf/xml"}, []string{".rdf", ".rdfxml", ".rdfs", ".owl", ".xml"}, []string{"application/rdf+xml"},
	},
	JSONLD: {
		[]string{"jsonld", "json-ld"}, []string{".jsonld", ".json"}, []string{"application/ld+json"},
	},
}

func find(label string, kind func(labels) []string) (Format, bool) {
	for format, labels := range known {
		if slices.Contains(kind(labels), strings.ToLower(label)) {
			return format, true
		}
	}
	return "", false
}

// ByName returns the format with a name such as "ttl" or "Turtle".
func ByName(name string) (Format, bool) {
	return find(name, func(l labels) []string { return l.names })
}

// ByFileName returns the format that a file's extension stands for, in any case. It looks past the
// extension of a compressor.
func ByFileName(name string) (Format, bool) {
	return find(Extension(name), func(l labels) []string { return l.extensions })
}

// Extension returns a file's extension in lower case, or the one before that of a compressor.
func Extension(name string) string {
	name = strings.ToLower(name)
	extension := path.Ext(name)
	if slices.Contains([]string{".gz", ".bz2", ".zst", ".xz"}, extension) {
		return path.Ext(strings.TrimSuffix(name, extension))
	}
	return extension
}

// ByMediaType returns the format for a Content-Type, which may have parameters.
func ByMediaType(contentType string) (Format, bool) {
	mediaType, _, _ := mime.ParseMediaType(contentType) // bad parameters still leave the type
	return find(mediaType, func(l labels) []string { return l.mediaTypes })
}

// MediaType returns the registered media type, or "" for an unknown format.
func (f Format) MediaType() string {
	if labels, ok := known[f]; ok {
		return labels.mediaTypes[0]
	}
	return ""
}

// HasGraphs reports whether the format can hold named graphs.
func (f Format) HasGraphs() bool { return f == NQuads || f == TriG || f == JSONLD }

package store

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/blob"
)

// manifest is the state of a database, but for what its immutable files hold. It is stored as text:
//
//	weft database, format VERSION
//	CHECKSUM, the XXH3 of all that follows this line, in 16 hexadecimal digits
//	the fields below, as JSON
//
// Every version has the same first line.
type manifest struct {
	// Generation is the highest of the serial numbers that start the names of files. It only grows, so a name
	// never stands for two contents.
	Generation uint64 `json:"generation"`
	// Documents counts the blank node prefixes that were given out. The log may have a higher count.
	Documents         uint64 `json:"documents"`
	UnionDefaultGraph bool   `json:"unionDefaultGraph"`
	// Files lists the files of each part in key order. An empty part may be missing.
	Files map[string][]string `json:"files"`
	// Rules are the program that the entailed tables follow from.
	Rules []RuleFile `json:"rules,omitempty"`
	// Log names the commits since the files were written, if there were any.
	Log string `json:"log,omitempty"`
}

const manifestHeading = "weft database, format %d\n"

func (m *manifest) encode() []byte {
	body, _ := json.MarshalIndent(m, "", "\t") // No field can fail.
	body = append(body, '\n')
	return fmt.Appendf(nil, manifestHeading+"%s\n%s", blob.Version, checksum(body), body)
}

func checksum(body []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(body)) }

func decodeManifest(path string, text []byte) (m manifest, err error) {
	damaged := func(offset int, reason string) (manifest, error) {
		return manifest{}, &blob.CorruptError{Name: path, Offset: int64(offset), Reason: reason}
	}
	var version uint64
	if _, err := fmt.Sscanf(string(text), manifestHeading, &version); err != nil {
		return damaged(0, "it does not start as a manifest does")
	}
	if err := blob.CheckVersion(path, version); err != nil {
		return m, err
	}
	_, rest, _ := bytes.Cut(text, []byte("\n"))
	sum, body, _ := bytes.Cut(rest, []byte("\n"))
	if string(sum) != checksum(body) {
		return damaged(len(text)-len(rest), "the checksum does not match")
	}
	if err := json.Unmarshal(body, &m); err != nil {
		return damaged(len(text)-len(body), err.Error())
	}
	for name := range m.allFiles {
		if !dataFileName.MatchString(name) {
			return damaged(len(text)-len(body), fmt.Sprintf("%q is not the name of a database file", name))
		}
	}
	return m, nil
}

func (m *manifest) allFiles(yield func(name string) bool) {
	if m.Log != "" && !yield(m.Log) {
		return
	}
	for _, names := range m.Files {
		for _, name := range names {
			if !yield(name) {
				return
			}
		}
	}
}

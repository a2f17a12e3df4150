package dataset

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// readRecords passes on the fields of each line of a file that is neither empty nor a comment.
func readRecords(name, separator string, fewest int, record func(fields []string) error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	var r io.Reader = file
	if filepath.Ext(name) == ".bz2" {
		r = bzip2.NewReader(file)
	}
	lines := bufio.NewScanner(r)
	for n := 1; lines.Scan(); n++ {
		line := lines.Text()
		if line == "" || line[0] == '#' {
			continue
		}
		fields := strings.Split(line, separator)
		if len(fields) < fewest {
			return fmt.Errorf("%s:%d: %d fields, expected %d", file.Name(), n, len(fields), fewest)
		}
		if err := record(fields); err != nil {
			return fmt.Errorf("%s:%d: %w", file.Name(), n, err)
		}
	}
	return lines.Err()
}

func gunzip(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return io.ReadAll(r)
}

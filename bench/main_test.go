package main

import (
	"io"
	"strings"
	"testing"

	"github.com/weft/weft/internal/testkit"
)

var check = testkit.Must

// run returns what a command line prints.
func run(t *testing.T, line string) string {
	t.Helper()
	var output strings.Builder
	cmd := rootCommand()
	cmd.SetOut(&output)
	cmd.SetErr(io.Discard)
	cmd.SetArgs(strings.Fields(line))
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return output.String()
}

package weft

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/weft/weft/internal/testkit"
)

const module = "github.com/weft/weft"

var forTests = regexp.MustCompile(`^` + module + `/internal/(reference|w3c|conformance|testkit|vfs/faulty|.*test)$`)

func goList(t *testing.T, args ...string) string {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil || !strings.Contains(string(out), module+"/internal/store") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	return string(out)
}

func TestLibraryLinksNoServerOrCommandLine(t *testing.T) {
	linked := goList(t, "-deps", ".")
	for _, unwanted := range []string{"weft/internal/server", "etcd", "grpc", "prometheus", "spf13/", "vbauerster/", "docker/go-units", "golang.org/x/term", "\ntesting\n"} {
		if strings.Contains(linked, unwanted) {
			t.Errorf("the library depends on %s", unwanted)
		}
	}
}

// TestImportsPointDown holds the packages to the table in docs/architecture.md.
func TestImportsPointDown(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	testkit.Must(t, err)
	rows := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(string(page), -1) {
		for _, name := range strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune("|`, ", r) }) {
			if name == "weft" {
				name = "."
			}
			_, err := os.Stat(name)
			testkit.Must(t, err)
			rows[path.Join(module, name)] = row
		}
	}
	rowOf := func(name string) int {
		for at := name; at != module || name == module; at = path.Dir(at) {
			if row, ok := rows[at]; ok {
				return row
			}
		}
		t.Fatalf("the table lacks %s", name)
		return 0
	}
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		names := strings.Fields(line)
		for _, imported := range names[1:] {
			if importer := names[0]; strings.HasPrefix(imported, module) && !forTests.MatchString(importer) &&
				(forTests.MatchString(imported) || rowOf(imported) < rowOf(importer)) {
				t.Errorf("%s imports %s", importer, imported)
			}
		}
	}
}

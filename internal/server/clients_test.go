package server_test

import (
	"archive/zip"
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/servertest"
	"github.com/weft/weft/internal/testkit"
)

// Each client leaves these statements behind, after checking its own answers.
var clientStatements = []string{
	`<http://example.org/a> <http://example.org/p> "1"^^<http://www.w3.org/2001/XMLSchema#integer> .`,
	`<http://example.org/a> <http://example.org/p> "é \"😀\"\n" .`,
}

const clients = "testdata/clients"

// need skips a test without its client, except in CI.
func need(t *testing.T, err error, advice string) {
	t.Helper()
	if testing.Short() {
		t.Skip("starting other programs is too slow for -short")
	}
	testkit.Need(t, err, advice)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s%s", err, out, &stderr)
	}
	return string(out)
}

func startWithToken(t *testing.T) *servertest.Server {
	return servertest.Start(t, servertest.Config{Options: server.Options{Token: token}})
}

func TestPythonClients(t *testing.T) {
	python := cmp.Or(os.Getenv("WEFT_CLIENTS_PYTHON"), "python3")
	need(t, exec.CommandContext(t.Context(), python, "-c", "import rdflib, SPARQLWrapper").Run(), "set WEFT_CLIENTS_PYTHON to a Python that has rdflib and SPARQLWrapper")
	for _, client := range []string{"sparqlwrapper", "rdflib"} {
		for _, path := range []string{"/sparql", "/bigdata/namespace/kb/sparql"} {
			s := startWithToken(t)
			run(t, python, filepath.Join(clients, "clients.py"), client, s.URL+path, token)
			s.Get("/store").WantLines(clientStatements...)
		}
	}
}

// jars are Jena, RDF4J's reader of binary results, and what they need, as Debian names them.
const jars = `jena-rdfconnection jena-arq jena-core jena-base jena-iri rdf4j-queryresultio-binary rdf4j-queryresultio-api rdf4j-query
	rdf4j-model rdf4j-model-api rdf4j-model-vocabulary rdf4j-rio-api rdf4j-util slf4j-api slf4j-nop commons-lang3 commons-io commons-codec
	commons-compress guava dexx.collection jakarta.json-api titanium-json-ld jsonld-java jackson-core jackson-databind jackson-annotations
	httpclient httpclient-cache httpcore thrift protobuf gson`

func TestJavaClients(t *testing.T) {
	const advice = "install Debian's default-jdk-headless, libapache-jena-java and librdf4j-java"
	_, err := exec.LookPath("javac")
	need(t, err, advice)
	classes := t.TempDir()
	path := classes
	for jar := range strings.FieldsSeq(jars) {
		file := "/usr/share/java/" + jar + ".jar"
		_, err := os.Stat(file)
		need(t, err, advice)
		path += string(os.PathListSeparator) + file
	}
	s := startWithToken(t)
	// Debian's build of Jena 4.5 moved its copy of Xerces and left the messages behind, without which it cannot start.
	core, err := zip.OpenReader("/usr/share/java/jena-core.jar")
	s.Check(err)
	defer core.Close()
	messages, err := fs.Sub(core, "org/apache/jena/ext")
	s.Check(err)
	s.Check(os.CopyFS(classes, messages))
	run(t, "javac", "-J-XX:TieredStopAtLevel=1", "-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-cp", path, "-d", classes, filepath.Join(clients, "Clients.java"))
	run(t, "java", "-XX:TieredStopAtLevel=1", "-Xmx512m", "-cp", path, "Clients", s.URL, token)
	s.Get("/store").WantLines(clientStatements...)
}

func TestComunica(t *testing.T) {
	comunica, err := exec.LookPath(filepath.Join(clients, "node_modules", ".bin", "comunica-sparql"))
	need(t, err, "run npm ci in internal/server/"+clients)
	for _, path := range []string{"/sparql", "/bigdata/namespace/kb/sparql"} {
		// Comunica is not told what the URL is: it finds out from the service description.
		s := servertest.Start(t, servertest.Config{})
		run(t, comunica, s.URL+path, `PREFIX : <http://example.org/> INSERT DATA { :a :p 1, "é \"😀\"\n" }`)
		s.Get("/store").WantLines(clientStatements...)
		if got := run(t, comunica, "-t", "text/tab-separated-values", s.URL+path, "SELECT ?o { ?s ?p ?o FILTER(!isNumeric(?o)) }"); got != "o\n"+`"é \"\U0001f600\"\n"`+"\n" {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

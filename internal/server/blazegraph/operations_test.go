package blazegraph_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/call"
	"github.com/weft/weft/internal/server/servertest"
)

func TestNamespaces(t *testing.T) {
	const xmlForm = `<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE properties SYSTEM "http://java.sun.com/dtd/properties.dtd">
		<properties><comment>c</comment><entry key="` + sail + `namespace">fromXML</entry><entry key="` + store + `quads">true</entry>
		<entry key="other key"> &lt;` + "\xE9" + `&gt; ${x}\</entry></properties>`
	config := servertest.Config{Options: server.Options{Dir: t.TempDir()}}
	s := servertest.Start(t, config)
	s.Post("/blazegraph/namespace", "text/plain", "\uFEFF# c\r\n"+sail+"namespace : from\\\r\n  Text\r\n"+noAxioms).
		Want(201, "CREATED: fromText").WantHeader("Location", s.URL+"/blazegraph/namespace/fromText/sparql")
	s.Post("/bigdata/namespace", "application/xml", xmlForm).Want(201, "CREATED: fromXML")
	s.Post("/bigdata/namespace", "application/xml", xmlForm).Want(409, "EXISTS: fromXML")
	s.Post("/bigdata/namespace", "text/plain", "").Want(409, "EXISTS: kb")
	s.Post("/bigdata/namespace/prepareProperties", "application/xml", xmlForm).Want(200, ">fromXML<")
	for _, bad := range []string{sail + "namespace=a.b", "a=\\u12", sail + "namespace=n\n" + store + "statementIdentifiers=true", sail + "namespace=n\n" + store + "axiomsClass=my.Axioms"} {
		s.Post("/bigdata/namespace", "text/plain", bad).Want(400)
	}
	s.Post("/bigdata/namespace", "application/xml", "<other/>").Want(400)
	s.Post("/bigdata/namespace", "application/json", "{}").Want(400)

	s.Stop()
	s = servertest.Start(t, config)
	s.Get("/bigdata/namespace").Want(200, "<rdf:RDF")
	list := s.Get("/bigdata/namespace", "Accept", "application/n-triples").Want(200, `<http://purl.org/dc/terms/title> "fromXML"`,
		`<http://www.bigdata.com/rdf#/features/KB/Namespace> "fromText"`, "void#sparqlEndpoint> <"+s.URL+"/bigdata/namespace/kb/sparql>")
	if datasets := strings.Count(list.Text, "<http://rdfs.org/ns/void#Dataset>"); datasets != 3 {
		t.Errorf("there are %d datasets", datasets)
	}
	s.Get("/bigdata/namespace/fromXML/properties").Want(200, "<!DOCTYPE properties", `<entry key="other key"> &lt;é&gt; ${x}\</entry>`).WantHeader("Content-Type", "application/xml")
	s.Get("/bigdata/namespace/fromXML/properties", "Accept", "text/plain").Want(200, quadsMode+"\n", `other\ key=\ <\u00E9> ${x}\\`+"\n")
	s.Get("/bigdata/namespace/fromXML").Want(200)
	s.Send("DELETE", "/bigdata/namespace/fromXML", "").Want(200, "DELETED: fromXML")
	s.Send("DELETE", "/bigdata/namespace/fromXML", "").Want(404)
	s.Get("/bigdata/namespace/fromXML").Want(404)
	s.Get("/bigdata/namespace/fromXML/properties").Want(404)
}

func TestDefaultNamespaceCanBeMadeAnew(t *testing.T) {
	config := servertest.Config{Options: server.Options{Dir: t.TempDir()}, Data: data}
	s := servertest.Start(t, config)
	s.Send("DELETE", "/bigdata/namespace/kb", "").Want(200, "DELETED: kb")
	ask(s, endpoint, lookup).Want(404)
	create(s, "kb", noAxioms)
	s.Stop()
	config.Data = ""
	s = servertest.Start(t, config)
	s.Get("/store").WantLines()
	ask(s, endpoint, "ASK { GRAPH ?g {} }").Want(400)
}

func TestTextIndex(t *testing.T) {
	const search = "SELECT ?s { ?s ?p ?text . ?text bds:search 'moon' }"
	s := start(t, "")
	indexed, plain := create(s, "indexed", quadsMode, store+"textIndex=true"), create(s, "plain", quadsMode, store+"textIndex=false")
	update(s, indexed, "INSERT DATA { :a :p 'the Moon' . :b :p 'the Sun' }").Want(200)
	s.Post("/bigdata/namespace/indexed/textIndex", "", "").Want(200)
	ask(s, indexed, search).WantLines("s", "x:a")
	ask(s, plain, search).Want(400, "search")
}

func TestStatusAndCancel(t *testing.T) {
	const first, second, early = "0f8fad5b-d9cb-469f-a165-70867728950e", "1f8fad5b-d9cb-469f-a165-70867728950e", "2f8fad5b-d9cb-469f-a165-70867728950e"
	s, slow := start(t, servertest.Numbers(3000)), get(servertest.Silent+" # <script>")
	replies := []<-chan servertest.Reply{s.Later(slow + "&queryId=" + first), s.Later(slow + "&queryId=" + second)}
	s.AwaitJobs(2)
	if r := s.Get("/bigdata/status").Want(200, `<span id="buildVersion">`).WantHeader("Content-Type", "text/html"); strings.Contains(r.Text, first) {
		t.Error("the plain status shows a query")
	}
	s.Get("/bigdata/status?showQueries").Want(200, first, second, "&lt;script&gt;")
	s.Get("/bigdata/status?showQueries=details").Want(200, first, "client=127.0.0.1")
	var running []struct {
		ExtQueryID, QueryUUID string
		Begin                 int64
	}
	s.Check(json.Unmarshal([]byte(s.Get("/bigdata/status?format=json").Text), &running))
	if len(running) != 2 || running[0].ExtQueryID != running[0].QueryUUID || !strings.HasSuffix(running[0].QueryUUID, first[1:]) || running[0].Begin == 0 {
		t.Errorf("got %+v", running)
	}
	s.Get("/bigdata/status?cancelQuery&queryId=" + first).Want(405)
	s.Post("/bigdata/status", call.FormType, "cancelQuery&queryId="+first+"&queryId="+early).Want(200)
	(<-replies[0]).Want(500, "cancelled")
	s.Post(endpoint+"?cancelQuery&queryId="+second, "", "").Want(200)
	(<-replies[1]).Want(500, "cancelled")
	s.Post(endpoint+"?queryId="+early, call.UpdateType, "INSERT DATA { <x:a> <x:p> 1 }").Want(500, "cancelled")
	ask(s, endpoint, lookup).WantLines("o")
}

func TestDataLoader(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	s := servertest.Start(t, servertest.Config{Options: server.Options{Database: weft.Options{AllowLoads: []string{dir}}}})
	in := func(name string) string { return filepath.ToSlash(filepath.Join(dir, name)) }
	settings := writeFile(t, in("RWStore.properties"), noAxioms)
	load := func(properties ...string) servertest.Reply {
		return s.Post("/bigdata/dataloader", "text/plain", "propertyFile="+settings+"\n"+strings.Join(properties, "\n"))
	}
	writeFile(t, in("dump/1.ttl.gz"), servertest.Gzipped("<x:a> <x:p> <b>, <b> ."))
	writeFile(t, in("dump/deeper/2.NQ"), "<x:a> <x:p> <x:c> <x:g> .")
	writeFile(t, in("dump/notes.txt"), "not RDF")
	writeFile(t, in("single"), "<x:a> <x:p> <x:d> .")
	writeFile(t, in("bad.ttl"), "<x:a>")
	secret := filepath.ToSlash(writeFile(t, filepath.Join(other, "secret.ttl"), "<x:a> <x:p> <x:s> ."))

	load().Want(400, "fileOrDirs")
	load("fileOrDirs="+in("none")).Want(400, "none")
	load("fileOrDirs="+in("single")).Want(400, "format")
	load("fileOrDirs="+in("dump")+","+in("bad.ttl")).Want(400, "bad.ttl:1:")
	load("fileOrDirs="+secret).Want(403, "--allow-load")
	load("fileOrDirs="+in("dump"), "namespace=new", "propertyFile="+secret).Want(403, "--allow-load")
	if os.MkdirAll(in("links"), 0o777) == nil && os.Symlink(secret, in("links/out.ttl")) == nil {
		load("fileOrDirs="+in("links")).Want(403, "--allow-load")
	}
	s.Get("/store").WantLines()

	all := []string{"fileOrDirs=" + in("dump") + ", " + in("single"), "format=N-Triples", "baseURI=x:/", "quiet=true"}
	load(append(all, "defaultGraph=x:h", "durableQueues=false")...).
		Want(200, `<?xml version="1.0"?><data modified="4" milliseconds="`, `"/>DATALOADER-SERVLET: Loaded kb with properties: `+settings)
	s.Get("/store").WantLines(append(quads("apcg apdh"), "<x:a> <x:p> <x:/b> <x:h> .")...)

	load(append(all, "namespace=wdq")...).Want(200, `modified="4"`, "Loaded wdq")
	s.Get("/namespace/wdq/store").WantLines(append(quads("apc apd"), "<x:a> <x:p> <x:/b> .")...)
	if _, err := os.Stat(in("dump/deeper/2.NQ.good")); err != nil {
		t.Error(err)
	}
	load("fileOrDirs="+in("dump")).Want(200, `modified="0"`)
}

func TestBackup(t *testing.T) {
	start(t, data).Get("/bigdata/backup").Want(403, "--allow-backup")
	dir, other := t.TempDir(), t.TempDir()
	s := servertest.Start(t, servertest.Config{Options: server.Options{Dir: t.TempDir(), AllowBackup: dir}, Data: data})
	update(s, create(s, "triples", noAxioms), "INSERT DATA { :a :p :t }").Want(200)

	for _, file := range []string{"../out", filepath.Join(other, "out")} {
		s.Get(with("/bigdata/backup", "file", file)).Want(403)
	}
	if os.Symlink(other, filepath.Join(dir, "link")) == nil {
		s.Get("/bigdata/backup?file=link/out").Want(400)
	}
	if made, _ := os.ReadDir(other); len(made) > 0 {
		t.Errorf("%v was made outside", made)
	}
	s.Get("/bigdata/backup").Want(200, "Backup created at "+filepath.Join(dir, "backup.jnl")+".")
	s.Get("/bigdata/backup").Want(409)
	s.Post("/bigdata/backup", call.FormType, with("?", "file", filepath.Join(dir, "second"), "compress", "true", "block", "false")[2:]).Want(200)
	s.AwaitJobs(0)
	for _, name := range []string{"backup.jnl", "second"} {
		restored := servertest.Start(t, servertest.Config{Options: server.Options{Dir: filepath.Join(dir, name)}})
		restored.Get("/store").WantLines(quads("apb apbg apcg apch cqah")...)
		restored.Get("/bigdata/namespace/triples/sparql?GETSTMTS").WantHeader("Content-Type", "application/n-triples").WantLines(quads("apt")...)
	}
}

package workbench_test

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weft/weft/internal/server"
	"github.com/weft/weft/internal/server/servertest"
)

func (b *tab) choose(files ...string) {
	b.t.Helper()
	b.see(".drop", "Drop files")
	for i, file := range files {
		files[i], _ = filepath.Abs(file)
	}
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), files))
}

// fillNamespace creates a namespace with RDFS rules and uploads files into it.
func (b *tab) fillNamespace(name string, files ...string) {
	b.t.Helper()
	b.click("nav a", "Namespaces")
	b.click("button", "New namespace")
	b.press(name + kb.Tab + "R" + kb.Tab + kb.Tab + kb.Tab + kb.Enter)
	b.see("nav a[href='#/upload?ns="+name+"']", "Upload")
	b.click("nav a", "Upload")
	b.choose(files...)
	b.see("[data-outcome=done]", filepath.Base(files[len(files)-1]))
}

func TestExplore(t *testing.T) {
	b := serve(t).open(t, "#/explore")
	b.see(".ranking li", "space:Moon 12")
	b.look("explore")
	b.click(".ranking a", "Moon")
	b.click("button", "Show more (2 left)")
	b.see(".links li:nth-child(12)", "space:")

	b.click("nav a", "Explore")
	b.replace("[name=iri]", "space:Jupiter")
	b.press(kb.Enter)
	b.seeAll("h1", "Jupiter")
	b.see(".links > div", "space:orbits space:SunSun")
	b.see(".links > div", "space:visited3 space:JunoJuno")
	b.click("dt a", "orbits")
	b.see(".card tbody tr", "space:Earth space:Sun")
}

func TestNamespacesAndProofs(t *testing.T) {
	b := serve(t).open(t, "")
	b.fillNamespace("astronomy", examples+"solar-system.ttl", "testdata/schema.ttl")
	b.click("nav a", "Query")
	b.run(space + "SELECT ?body { ?body a :Body ; :orbits :Saturn } ORDER BY ?body")
	b.seeAll("tbody a", ":Enceladus", ":Titan")
	b.click("label", "Inferred")
	b.click("button", "Run")
	b.see(".empty", "Nothing matches")

	b.do(chromedp.Navigate(b.url + "#/explore?ns=astronomy&iri=" + url.QueryEscape("http://example.org/space/Titan")))
	b.seeAll("li:has(> a[title$=Moon])", "space:Moon")
	b.click("li:has(> a[title$=Body]) button", "why?")
	b.see(".proof li:has(> .asserted)", "space:Titan rdf:type space:Moon")
	b.see(".proof > li > .inferred", "by ")
	b.look("resource")

	b.click("nav a", "Namespaces")
	b.see("tbody tr", "astronomy")
	b.look("namespaces")
	b.click("tbody button", "Delete")
	b.press("astrology" + kb.Enter)
	b.see("dialog", "That is not its name")
	b.look("delete")
	b.replace("dialog input", "astronomy")
	b.press(kb.Enter)
	b.seeAll("tbody .name", "kb")
	b.do(chromedp.Navigate(b.url + "#/query?ns=astronomy"))
	b.see(".failure", `There is no namespace "astronomy"`)
}

func TestDataStaysText(t *testing.T) {
	const markup = `<img src=x onerror="document.title='ran'">`
	b := serve(t).open(t, "")
	expectInert := func() {
		t.Helper()
		if live := eval[[]string](b, `[...document.querySelectorAll("main :is(img, b, a[href]:not([href^='#/']))")].map((e) => e.outerHTML)`); len(live) > 0 {
			t.Errorf("got %q", live)
		}
	}
	b.fillNamespace("awkward", "testdata/awkward.ttl")
	b.click("nav a", "Query")
	b.run("CONSTRUCT WHERE { ?s ?p ?o }")
	b.see(".vertex .title", markup[:30])
	expectInert()
	// The axioms of RDFS would fill the table's first page.
	b.run(`SELECT * { ?s ?p ?o FILTER(!STRSTARTS(STR(?s), "http://www.w3.org/")) }`)
	b.see("td", markup)
	expectInert()
	if csv := b.download("CSV", "awkward-result.csv"); !strings.Contains(csv, ",'=1+1") {
		t.Errorf("got %q", csv)
	}
	if tsv := b.download("TSV", "awkward-result.tsv"); !strings.Contains(tsv, "\t'=1+1") {
		t.Errorf("got %q", tsv)
	}

	b.click("td a", "javascript:")
	b.seeAll("h1", markup)
	b.see(".details", "<b>inside</b>")
	b.click("li:has(> .blank) > button", "why?")
	b.see(".proof li:has(> .asserted)", "awkward:part _:")
	b.click("li:has(> .term > .triple) > button", "why?")
	b.see(".proof li:has(> .asserted)", "awkward:says <<( awkward:a awkward:b x )>>@ar )>>")
	b.click("li:has(> .literal) > button", "why?")
	b.see(".proof li:has(> .asserted)", `awkward:quote "} \u0022 \ '''`)
	expectInert()
	b.click("dd a", "a&b")
	b.seeAll(".address code", "http://example.org/a&b=c#d?e+%41")
	b.see(".links", "awkward:see")

	for _, iri := range []string{"x:a> ?p ?o } #", `x:a\u003E`} {
		b.do(chromedp.Navigate(b.url + "#/explore?iri=" + url.QueryEscape(iri)))
		b.see(".failure", fmt.Sprintf("%q is not an absolute IRI", iri))
	}
}

func TestUpload(t *testing.T) {
	b, dir := serve(t).open(t, "#/upload"), t.TempDir()
	write := func(name string, content []byte) string {
		b.must(os.WriteFile(filepath.Join(dir, name), content, 0o644))
		return filepath.Join(dir, name)
	}

	b.replace("[name=graph]", "urn:example:uploads")
	b.choose(write("good.TTL.gz", []byte(servertest.Gzipped("\uFEFF<x:a> <x:p> 1, 2 .\r\n"))), write("bad.ttl", []byte("<x:a> <x:p> 3 .\n<x:a> <x:p> .")))
	b.see("[data-outcome=done]", "Read 2 statements, added 2")
	b.see("[data-outcome=failed]", "bad.ttl:2:13: expected")

	slow := network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: []*network.Conditions{{DownloadThroughput: -1, UploadThroughput: 50_000}}}
	_, err := chromedp.Call(b.ctx, network.EmulateNetworkConditionsByRule, slow)
	b.must(err)
	b.choose(write("large.nt", bytes.Repeat([]byte("<x:a> <x:p> <x:b> .\n"), 200_000)))
	b.see(".uploads .status", "KiB of 3.8 MiB")
	b.look("upload")
	b.click(".uploads button", "Cancel")
	b.see("[data-outcome=cancelled]", "large.nt")

	b.click("nav a", "Explore")
	b.click(".ranking a", "urn:example:uploads")
	b.seeAll("tbody tr", "1 x:a x:p 1", "2 x:a x:p 2")
	b.click("tbody a", "x:a")
	b.seeAll(".links li", "1", "2")
}

func TestRunning(t *testing.T) {
	b := serve(t).open(t, "")
	b.run(endless)
	b.click("nav a", "Running")
	b.see(".jobs pre", "SELECT (SUM(STRLEN(")
	b.look("running")
	b.click(".jobs button", "Cancel")
	b.see(".empty", "Nothing is running")
	b.click("nav a", "Query")
	b.see(".failure", "cancelled")

	// Rows that came before a failure are not shown as the result.
	b.run("SELECT * { { SELECT * { ?a ?b ?c . ?d ?e ?f } LIMIT 10000 } UNION { " + endless + " } }")
	b.click("nav a", "Running")
	b.see(".jobs header", "B sent")
	b.click(".jobs button", "Cancel")
	b.click("nav a", "Query")
	b.see(".failure", "failed after its result had begun")
}

func TestReadOnly(t *testing.T) {
	b := serveWith(t, server.Options{ReadOnly: true}).open(t, "#/upload")
	b.see(".empty", "Uploading is not allowed here")
	b.click("nav a", "Query")
	b.run("CLEAR ALL")
	b.see(".failure", "read-only")
}

func TestToken(t *testing.T) {
	const token = "a-token-for-this-test"
	b := serveWith(t, server.Options{Token: token}).open(t, "#/upload")
	b.see(".empty", "Uploading needs the server's token")
	b.click("nav a", "Query")
	b.run("INSERT DATA { <x:a> <x:p> 1 }")
	b.see("dialog", "Access token")
	b.press("wrong" + kb.Enter)
	b.see("dialog", "does not take this token")
	b.look("token")
	b.replace("dialog input", token)
	b.press(kb.Enter)
	b.see(".output", "Inserted 1 statement")
	b.click("nav a", "Upload")
	b.choose("testdata/schema.ttl")
	b.see("[data-outcome=done]", "added 4")

	b.click("header button", "Token")
	b.see("dialog", "Access token")
	b.clear()
	b.press(kb.Enter)
	b.seeAll("dialog")
	b.click("nav a", "Running")
	b.click("button", "Enter token")
	b.press(token + kb.Enter)
	b.see(".empty", "Nothing is running")
}

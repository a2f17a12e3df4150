package workbench_test

import (
	"net/url"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weft/weft/internal/server"
)

// lateReplies has the page's fetch keep back the replies to those requests that have window.late in their URL or body.
// A reply is read whole first, so that the page deals with it in a few turns of its event loop.
const lateReplies = `{
	const real = fetch;
	window.held = [];
	window.fetch = async (path, init) => {
		const late = window.late && decodeURIComponent(path + init?.body).includes(window.late);
		const response = await real(path, init);
		if (!late) return response;
		const body = await response.arrayBuffer();
		await new Promise((release) => held.push(release));
		return new Response(body.byteLength > 0 ? body : null, response);
	};
} true`

// hold does something, and keeps back the reply to its request that has a text. Release waits for the page to have drawn.
func (b *tab) hold(text string, act func()) (release func()) {
	b.t.Helper()
	if eval[bool](b, `window.late = %s; !window.held`, text) {
		eval[bool](b, lateReplies)
	}
	act()
	b.await("a request with "+text, func() (bool, any) { return eval[bool](b, "held.length > 0"), nil })
	eval[bool](b, `window.late = ""; true`)
	return func() {
		eval[bool](b, `(async () => {
			for (const release of held.splice(0)) release();
			for (let i = 0; i < 6; i++) await new Promise(requestAnimationFrame);
			return true;
		})()`)
	}
}

func (b *tab) createNamespace(name string) {
	b.t.Helper()
	b.click("button", "New namespace")
	b.press(name + kb.Enter)
}

func (b *tab) goTo(view, namespace string) {
	b.t.Helper()
	fragment := "#/" + view + "?ns=" + namespace
	eval[string](b, "location.hash = %s", fragment)
	b.see("nav a[aria-current][href='"+fragment+"']", "")
}

func TestResultOfAnotherNamespace(t *testing.T) {
	b := serve(t).open(t, "#/namespaces")
	b.createNamespace("other")
	b.see("nav a[href='#/query?ns=other']", "")

	// A result that is drawn out of sight would link to the other namespace.
	for view, then := range map[string]string{"query": "other", "upload": "kb"} {
		b.goTo("query", "kb")
		release := b.hold("?mine", func() { b.run("SELECT ?mine { ?mine ?p ?o }") })
		b.goTo(view, "other")
		release()
		b.goTo("query", then)
		if shown := b.texts(".output h2, .summary, .toolbar button"); slices.Contains(shown, "Cancel") || !slices.Contains(shown, "Write a query, or start from one of these") {
			t.Errorf("after a change of namespace in the view %s, the tab has %q", view, shown)
		}
	}

	b.goTo("query", "kb")
	release := b.hold("INSERT", func() { b.run("INSERT DATA { <x:a> <x:p> 1 }") })
	b.goTo("query", "other")
	release()
	b.see(".output", "Inserted 1 statement")
	b.see(".output", "This update was sent to the namespace kb")
}

func TestViewThatWasLeftChangesNothing(t *testing.T) {
	b := serve(t).open(t, "#/upload")
	const vocabulary = "?uses"
	for name, c := range map[string]struct {
		late, listed string
		act          func()
	}{
		"look-up": {vocabulary, "kb", func() {
			b.goTo("explore", "kb")
			b.replace("[name=iri]", "space:Io")
			b.press(kb.Enter)
		}},
		"resource": {"?label", "kb", func() { b.do(chromedp.Navigate(b.url + "#/explore?iri=" + url.QueryEscape("x:a"))) }},
		"new namespace": {`"name":"other"`, "other", func() {
			b.goTo("namespaces", "kb")
			b.createNamespace("other")
			b.press(kb.Escape)
		}},
	} {
		release := b.hold(c.late, c.act)
		b.goTo("upload", "kb")
		release()
		b.see("header select", c.listed)
		if place := eval[string](b, "location.hash + ' ' + document.title"); place != "#/upload?ns=kb Upload · weft" {
			t.Errorf("the %s has led to %s", name, place)
		}
	}
}

func TestOlderWordOfTheServerIsDropped(t *testing.T) {
	const token = "a-token-for-this-test"
	b := serveWith(t, server.Options{Token: token}).open(t, "#/upload")
	release := b.hold("api/server", func() { b.goTo("explore", "kb") })
	b.click("header button", "Token")
	b.see("dialog", "Access token")
	b.press(token + kb.Enter)
	b.seeAll("dialog")
	release()
	b.goTo("upload", "kb")
	b.see(".drop", "Drop files")

	release = b.hold("api/namespaces", func() { b.goTo("explore", "kb") })
	b.goTo("namespaces", "kb")
	b.createNamespace("other")
	b.see("nav a[href='#/query?ns=other']", "")
	release()
	b.seeAll("tbody .name", "kb", "other")
}

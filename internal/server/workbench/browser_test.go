package workbench_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/weft/weft/internal/testkit"
)

var screenshots = flag.String("screenshots", "", "write pictures of each view, light, dark and narrow, into this folder")

// patience bounds each wait. It is long because only a failure uses it up.
const patience = 40 * time.Second

const width, height, narrow = 1200, 760, 390

var stopChromium = func() {}

// chromium starts the one browser that all tests share.
var chromium = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root otherwise
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	stopChromium = func() {
		_ = chromedp.Cancel(ctx)
		stop()
	}
	return ctx, chromedp.Do(ctx)
})

func TestMain(m *testing.M) {
	defer func() { stopChromium() }()
	m.Run()
}

// tab is a browser tab on a site. Its test fails if the page throws, breaks its policy or calls another site.
type tab struct {
	*site
	t   *testing.T
	ctx context.Context
}

func needChromium(t *testing.T) {
	if testing.Short() {
		t.Skip("the browser is too slow for -short")
	}
	_, err := exec.LookPath("chromium")
	testkit.Need(t, err, "install Debian's chromium")
}

func (s *site) open(t *testing.T, fragment string) *tab {
	root, err := chromium()
	if err != nil {
		t.Fatal(err)
	}
	ctx, closeTab := chromedp.NewContext(root)
	b := &tab{site: s, t: t, ctx: ctx}
	var (
		mu     sync.Mutex
		faults []string
	)
	b.must(chromedp.Listen(ctx, func(event any) {
		if fault := s.faultIn(event); fault != "" {
			mu.Lock()
			defer mu.Unlock()
			faults = append(faults, fault)
		}
	}))
	t.Cleanup(func() {
		closeTab()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			t.Error(fault)
		}
	})
	b.do(chromedp.EmulateViewport(width, height), chromedp.Navigate(s.url+fragment))
	b.see("nav a[href]", "Running")
	// After a second the page shows IRIs without the data's prefixes, and a busy machine may take longer to find those.
	eval[bool](b, `{
		const later = setTimeout;
		window.setTimeout = (f, millis, ...args) => later(f, millis === 1000 ? Number(%s) : millis, ...args);
	} true`, fmt.Sprint(patience.Milliseconds()))
	return b
}

func (s *site) faultIn(event any) string {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		return "the page threw: " + e.ExceptionDetails.Exception.Description
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			return e.Entry.Text
		}
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, s.url) {
			return "the page asked for " + e.Request.URL
		}
	}
	return ""
}

func (b *tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.must(chromedp.Do(ctx, steps...))
}

// eval runs an expression, in which each %s is an argument as JSON.
func eval[T any](b *tab, expression string, args ...any) T {
	b.t.Helper()
	for i, arg := range args {
		args[i], _ = json.Marshal(arg)
	}
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(expression, args...), chromedp.EvalAwaitPromise))
	b.must(err)
	return result
}

// await tries a condition until it holds. The condition also says what it found.
func (b *tab) await(what string, condition func() (bool, any)) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		holds, found := condition()
		if holds {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("waited for %s, found %q on the page:\n%s", what, found, eval[string](b, "document.body.innerText.slice(0, 2000)"))
		}
	}
}

const visible = `[...document.querySelectorAll(%s)].filter((e) => e.checkVisibility())`

// texts returns the text of each visible match, with its white space folded.
func (b *tab) texts(selector string) []string {
	return eval[[]string](b, visible+`.map((e) => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim())`, selector)
}

// see waits for a match of the selector that has the text.
func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%q in %s", text, selector), func() (bool, any) {
		texts := b.texts(selector)
		return slices.ContainsFunc(texts, func(found string) bool { return strings.Contains(found, text) }), texts
	})
}

// seeAll waits for the matches of the selector to have exactly these texts.
func (b *tab) seeAll(selector string, want ...string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%q as %s", want, selector), func() (bool, any) {
		texts := b.texts(selector)
		return slices.Equal(texts, want), texts
	})
}

// centre waits for a match of the selector that has the text, and returns where the pointer hits it.
func (b *tab) centre(selector, text string) (x, y float64) {
	b.t.Helper()
	var at []float64
	b.await(fmt.Sprintf("%q in %s", text, selector), func() (bool, any) {
		// What has just been shown may move when the page next draws, as a picture does to fit its box.
		eval[bool](b, `new Promise((done) => { requestAnimationFrame(() => requestAnimationFrame(() => done(true))); })`)
		at = eval[[]float64](b, visible+`.filter((e) => e.textContent.includes(%s)).slice(0, 1).flatMap((e) => {
			e.scrollIntoView({ block: "nearest" });
			const r = e.getClientRects()[0], at = [r.x + r.width / 2, r.y + r.height / 2];
			return e.contains(document.elementFromPoint(...at)) ? at : [];
		})`, selector, text)
		return len(at) > 0, nil
	})
	return at[0], at[1]
}

func (b *tab) click(selector, text string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.centre(selector, text)))
}

// press sends keys to whatever has the focus.
func (b *tab) press(keys string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		// As from a keyboard, the text comes with the key, so a page that handles the key does not get it too.
		if len(modifiers) == 0 {
			down.Text = events[1].Text
		}
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			chromedp.KeyModifiers(modifiers...)(event)
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event)
			b.must(err)
		}
	}
}

// clear empties the field that has the focus. Typing over a selection would do, but Chromium then tries to
// carry its colours over as inline styles, and logs that the policy refused them.
func (b *tab) clear() {
	b.t.Helper()
	b.press("a", chromedp.ModifierCtrl)
	b.press(kb.Backspace)
}

// replace puts text in place of all that is in a field, as a paste does.
func (b *tab) replace(selector, text string) {
	b.t.Helper()
	b.click(selector, "")
	b.clear()
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	b.must(err)
}

func (b *tab) run(sparql string) {
	b.t.Helper()
	b.replace(".cm-content", sparql)
	b.press(kb.Enter, chromedp.ModifierCtrl)
}

// download clicks a download button and returns the file.
func (b *tab) download(label, name string) string {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir})
	b.must(err)
	b.click(".downloads button", label)
	var content []byte
	b.await(name, func() (bool, any) {
		content, err = os.ReadFile(filepath.Join(dir, name))
		return len(content) > 0, err
	})
	return string(content)
}

// look checks that a view fits a narrow window, and takes its pictures if -screenshots asks for them.
func (b *tab) look(name string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(narrow, height))
	if wide := eval[[]string](b, visible+`.filter((e) => e.scrollWidth > innerWidth).map((e) => e.className)`, "html, .outlet, .query"); len(wide) > 0 {
		b.t.Errorf("%s: %q are wider than a narrow window", name, wide)
	}
	b.screenshot(name+"-narrow", "light")
	b.do(chromedp.EmulateViewport(width, height))
	b.screenshot(name+"-dark", "dark")
	b.screenshot(name+"-light", "light")
}

func (b *tab) screenshot(name, scheme string) {
	if *screenshots == "" {
		return
	}
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	b.must(err)
	b.do(chromedp.Sleep(150 * time.Millisecond))
	png, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	b.must(err)
	b.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o644))
}

//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// tab is a real browser. When its test ends, it fails on anything that a page logged,
// threw or asked for besides itself. A breach of the security policy is logged.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// plainHost leads to loopback, and unlike localhost is no secure origin.
const plainHost = "recorder.test"

func newTab(t *testing.T) tab {
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not on the PATH; run .ci/install-browser")
	} else if err != nil {
		t.Fatal(err)
	}
	// chromedp turns the sandbox off for root alone.
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("host-resolver-rules", "MAP "+plainHost+" 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(stop)
	ctx, stop = context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)

	var mutex sync.Mutex
	var complaints []string
	err = chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch event := event.(type) {
		case *log.EventEntryAdded:
			complaints = append(complaints, event.Entry.Text)
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, fmt.Sprintf("%+v", event.ExceptionDetails.Exception))
		case *network.EventRequestWillBeSent:
			if url := event.Request.URL; url != event.DocumentURL && !strings.HasPrefix(url, "data:") {
				complaints = append(complaints, "asked for "+url)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		mutex.Lock()
		defer mutex.Unlock()
		for _, complaint := range complaints {
			t.Error("the browser:", complaint)
		}
	})
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func tell[P, R any](b tab, command cdp.Command[P, R], params P) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, command, params); err != nil {
		b.t.Fatal(err)
	}
}

// open saves a page, and opens the file.
func (b tab) open(html string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "timeline.html")
	if err := os.WriteFile(path, []byte(html), 0o600); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.Navigate("file://" + path))
}

func evaluate[T any](b tab, expression string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(expression, args...), chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// visible gives the text of each match that is neither hidden nor folded away.
func (b tab) visible(selector string) []string {
	b.t.Helper()
	const texts = `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent.trim().replace(/\s+/g, " "))`
	return evaluate[[]string](b, texts, selector)
}

// shows checks that what is visible is one match for each prefix, in order.
func (b tab) shows(selector string, prefixes ...string) {
	b.t.Helper()
	if got := b.visible(selector); !slices.EqualFunc(got, prefixes, strings.HasPrefix) {
		b.t.Errorf("%s shows %q, want %q", selector, got, prefixes)
	}
}

// says checks that the visible matches hold each of the phrases.
func (b tab) says(selector string, phrases ...string) {
	b.t.Helper()
	got := strings.Join(b.visible(selector), "\n")
	for _, phrase := range phrases {
		if !strings.Contains(got, phrase) {
			b.t.Errorf("%s lacks %q in %q", selector, phrase, got)
		}
	}
}

// until waits for a condition in the page.
func (b tab) until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); !evaluate[bool](b, "%s", condition); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s", condition)
		}
	}
}

// search replaces the words in a section's filter.
func (b tab) search(section, words string) {
	b.t.Helper()
	evaluate[bool](b, `(input => (input.focus(), input.select(), true))(document.querySelector(%q))`, section+" input")
	b.do(chromedp.KeyEvent("\b" + words))
}

// follow clicks a link within the page, and waits until a match is its target and on the screen.
func (b tab) follow(link, target string) {
	b.t.Helper()
	b.do(chromedp.Click(link))
	b.arrivesAt(target)
}

func (b tab) arrivesAt(target string) {
	b.t.Helper()
	const onScreen = `(e => !!e?.checkVisibility() && e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().top < innerHeight)`
	b.until(fmt.Sprintf(`%s(document.querySelector(%q))`, onScreen, target+":target"))
}

// paste gives what the clipboard holds.
func (b tab) paste() string {
	b.t.Helper()
	b.search("#timeline", "")
	b.do(chromedp.KeyEvent("v", chromedp.KeyModifiers(chromedp.ModifierCtrl), func(key *input.DispatchKeyEventParams) {
		key.Commands = []string{"paste"}
	}))
	return evaluate[string](b, `document.activeElement.value`)
}

// tabTo presses Tab until a match has the focus.
func (b tab) tabTo(selector string) {
	b.t.Helper()
	for range 100 {
		b.do(chromedp.KeyEvent("\t"))
		if evaluate[bool](b, `document.activeElement.matches(%q)`, selector) {
			return
		}
	}
	b.t.Fatalf("the keyboard does not reach %s", selector)
}

func (b tab) fitsAPhone() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(360, 700))
	if width := evaluate[int](b, `document.documentElement.scrollWidth`); width > 360 {
		b.t.Errorf("the page is %d wide on a screen of 360", width)
	}
}

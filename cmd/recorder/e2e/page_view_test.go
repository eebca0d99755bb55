//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"recorder/cmd/recorder/internal/app"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

// logOfMovers adds to the demo's history some clients of autoscaling/v2beta2, which 1.26 removes.
func logOfMovers(t *testing.T, recorder *cli) string {
	const day = 24 * time.Hour
	now := time.Now()
	events := slices.Collect(audittest.Hum(snapshot.Period{From: now.Add(-13 * day), To: now}))
	calls := func(user, agent, version string, code int, from, to, every time.Duration) {
		for ago := from; ago >= to; ago -= every {
			event := audittest.ListBy(user, now.Add(-ago))
			event.ID, event.Build.UserAgent, event.Code = event.ID+version, agent, code
			event.API = snapshot.API{Group: "autoscaling", Version: version, Resource: "horizontalpodautoscalers"}
			events = append(events, event)
		}
	}
	calls("weekly", "weekly/1", "v2beta2", http.StatusOK, 11*day, 4*day, 7*day)
	calls("weekly", "weekly/1", "v2", http.StatusOK, 12*day, time.Hour, time.Hour)
	calls("refused", "refused/1", "v2beta2", http.StatusOK, 12*day, 6*day, time.Hour)
	calls("refused", "refused/2", "v2", http.StatusForbidden, 5*day, time.Hour, time.Hour)
	calls("migrated", "migrated/1", "v2beta2", http.StatusOK, 12*day, 6*day, time.Hour)
	calls("migrated", "migrated/2", "v2", http.StatusOK, 5*day, time.Hour, time.Hour)
	calls("system:kube-controller-manager", "kube-controller-manager/v1.25.3", "v2beta2", http.StatusOK, day, day, day)
	slices.SortStableFunc(events, func(a, b audittest.Event) int { return a.Received.Compare(b.Received) })
	path := filepath.Join(recorder.dir, "movers.log")
	audittest.Append(t, path, audittest.Text(t, audittest.EventList, events...))
	return path
}

func TestPageGivesEachCardItsFindingsSeverity(t *testing.T) {
	recorder, b := demoCLI(t), newTab(t)
	b.open(recorder.run(1, "report", "-o", "html", "--target", "1.27", "--audit-log", logOfMovers(t, recorder)))
	for client, severity := range map[string]string{"weekly": "blocker", "refused": "blocker", "migrated": "info"} {
		b.search("#clients", client)
		b.shows(".caller."+severity+" .badge", severity)
		b.follow(".caller:not([hidden]) .badge", ".cause."+severity+" .finding[open]")
		b.shows(".finding:target > summary", client)
	}
	b.search("#clients", "weekly")
	b.shows(".caller .reason", "Removed in 1.26")
	b.shows(".caller .total", "2 calls, peak 1 a day")

	b.search("#clients", "kube-controller-manager v2beta2")
	b.shows(".caller")
	b.says(".exempt", "No blocker", "autoscaling/v2beta2")
	b.search("#clients", "nobody")
	b.shows("#clients .empty", "No client matches")
}

func TestPageLeadsWithThePlansFirstStep(t *testing.T) {
	recorder, b := demoCLI(t), newTab(t)
	for _, target := range []string{"1.26", "1.28"} {
		step := decode[app.Plan](recorder, 1, "plan", "--target", target).Next()
		b.open(recorder.run(1, "report", "-o", "html", "--target", target))
		b.shows("#next .step", strings.TrimSuffix(step.Do, ":"))
		b.follow("#next a", "#finding-"+step.Findings[0])
	}
	b.says("#next", "Stage 1 of 3, to 1.26,")
	b.shows("#target, #scan, #age, #unseen")
}

func TestPageKeepsItsViewInTheAddress(t *testing.T) {
	recorder, b := demoCLI(t), newTab(t)
	b.open(recorder.run(1, "report", "-o", "html"))
	for _, spelling := range []string{"batch/v1beta1 cronjobs", "cronjobs.v1beta1.batch", "cronjobs.batch"} {
		b.search("#timeline", spelling)
		b.shows(".lane .name", "cronjobs.batch")
		b.search("#clients", spelling)
		b.shows(".caller h3", "export-scheduler")
		b.search("#findings", spelling)
		b.says(findingNames, "export-scheduler")
	}
	b.search("#findings", "")
	b.do(chromedp.SendKeys("[name=owner]", "("))
	findings := decode[app.Report](recorder, 1, "report").Findings
	unowned := slices.DeleteFunc(slices.Clone(findings), func(f readiness.Finding) bool { return f.Owner != "" })
	address := evaluate[string](b, `location.href`)

	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
	b.until(`document.querySelector("#findings output").value != ""`)
	b.shows("#findings output", fmt.Sprint(len(unowned), " of ", len(findings)))
	b.shows(".lane .name", "cronjobs.batch")
	b.shows(".caller h3", "export-scheduler")
	b.follow(".lane:not([hidden]) .anchor", ".lane[open]")
	b.follow(".caller:not([hidden]) .anchor", ".caller")

	// A link wins over a filter that hides what it points at.
	b.search("#findings", "nothing-has-this")
	b.follow(`#verdict a[href="#blockers"]`, ".cause.blocker")
	b.shows("#findings output", "")

	file, _, _ := strings.Cut(address, "?")
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(file+"#finding-"+findings[len(findings)-1].ID))
	b.arrivesAt(".finding[open]")
	b.do(chromedp.Navigate(file + "?owner=gone"))
	b.until(`document.querySelector("#findings output").value != ""`)
	b.shows("#findings .empty", "No finding matches")
}

func TestPageCopiesWithoutTheClipboardAPI(t *testing.T) {
	html := demoCLI(t).run(1, "report", "-o", "html")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, html) }))
	defer server.Close()
	plain := strings.Replace(server.URL, "127.0.0.1", plainHost, 1)
	for name, address := range map[string]string{"denied": server.URL, "plain HTTP": plain} {
		t.Run(name, func(t *testing.T) {
			b := newTab(t)
			denied := &browser.PermissionDescriptor{Name: "clipboard-write"}
			tell(b, browser.SetPermission, browser.SetPermissionParams{Permission: denied, Setting: browser.PermissionSettingDenied})
			b.do(chromedp.Navigate(address))
			const state = `isSecureContext ? navigator.permissions.query({name: "clipboard-write"}).then(p => p.state) : "plain HTTP"`
			if got := evaluate[string](b, state); got != name {
				t.Fatalf("the clipboard is %s", got)
			}
			b.do(chromedp.Click(".finding[open] .command button"), chromedp.WaitReady(`//button[text()="Copied"]`))
			command := evaluate[string](b, `document.querySelector(".finding[open] .command code").textContent`)
			if pasted := b.paste(); pasted != command {
				t.Errorf("pasting gives %q, want %q", pasted, command)
			}

			evaluate[bool](b, `(document.execCommand = () => false)()`)
			b.do(chromedp.Click(".finding[open] .command button"), chromedp.WaitReady(`//button[contains(text(), "by hand")]`))
			if selected := evaluate[string](b, `String(getSelection())`); selected != command {
				t.Errorf("%q is selected, want %q", selected, command)
			}
		})
	}
}

func TestPageOnAPhoneStartsWithTheFindingsAndKeepsWordsWhole(t *testing.T) {
	b := newTab(t)
	b.open(demoCLI(t).run(1, "report", "-o", "html"))
	b.fitsAPhone()
	if top := evaluate[float64](b, `document.querySelector("#findings").offsetTop`); top > 1000 {
		t.Errorf("the findings start %v px down", top)
	}
	// Only what is too long for any line may break.
	const broken = `(() => {
		const broken = [], walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
		while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/[\w-]+/g)) {
			const range = new Range();
			range.setStart(walker.currentNode, word.index);
			range.setEnd(walker.currentNode, word.index + word[0].length);
			if (word[0].length < 28 && new Set([...range.getClientRects()].map(r => r.top)).size > 1) broken.push(word[0]);
		}
		return broken;
	})()`
	if words := evaluate[[]string](b, broken); len(words) > 0 {
		t.Errorf("these break across lines: %q", words)
	}
}

//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/store/storetest"
)

const findingNames = ".finding > summary"

func demoCLI(t *testing.T) *cli {
	recorder := newCLI(t, os.DevNull)
	recorder.run(0, "demo")
	return recorder
}

func TestPageIsFilteredAndCopiedFromByKeyboard(t *testing.T) {
	b := newTab(t)
	b.open(demoCLI(t).run(1, "report", "-o", "html"))
	b.shows("#verdict h2", "blocked")

	const planner = "system:serviceaccount:mall:capacity-planner"
	b.tabTo("[name=severity]")
	b.do(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowDown))
	b.shows(findingNames, "system:serviceaccount:infra:node-drainer", "system:serviceaccount:etl:topic-mirror")
	b.do(chromedp.KeyEvent("\tinf"))
	b.shows(findingNames, "system:serviceaccount:infra:node-drainer")
	b.shows(".cause h3", "warning policy/v1beta1")
	b.do(chromedp.KeyEvent(kb.Home), chromedp.Focus("[name=severity]"), chromedp.KeyEvent(kb.Home+"\t\tmall"))
	b.shows(findingNames, planner, "Helm release mall/search", "Helm release mall/catalog")
	b.do(chromedp.KeyEvent("\thelm policy"))
	b.shows(findingNames, "Helm release mall/catalog")
	b.shows("#findings output", "1 of ")

	b.tabTo(".finding .command button")
	b.do(chromedp.KeyEvent("\r"), chromedp.WaitReady(`//button[text()="Copied"]`))

	b.tabTo("#timeline input")
	b.do(chromedp.KeyEvent("CRON"))
	b.shows(".lane .name", "cronjobs.batch")
	b.shows(".lane li")
	b.do(chromedp.KeyEvent("\t\r"))
	b.says(".lane li", "v1beta1 removed")

	if pasted := b.paste(); !strings.Contains(pasted, b.visible(".finding .command code")[0]) {
		t.Errorf("pasting gives %q", pasted)
	}
	b.fitsAPhone()
}

func TestPageFollowsTheColourScheme(t *testing.T) {
	b := newTab(t)
	b.open(demoCLI(t).run(1, "report", "-o", "html"))
	for scheme, wantDark := range map[string]bool{"light": false, "dark": true} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		tell(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		const isDark = `getComputedStyle(document.body).%s.match(/\d+/)[0] < 128`
		if evaluate[bool](b, isDark, "backgroundColor") != wantDark || evaluate[bool](b, isDark, "color") == wantDark {
			t.Errorf("the page does not turn %s", scheme)
		}
	}
}

func TestPageWorksWithoutScript(t *testing.T) {
	b := newTab(t)
	tell(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.open(demoCLI(t).run(1, "report", "-o", "html"))
	b.shows("input, select, button")
	b.says(".finding .command code", "helm mapkubeapis")
	if lanes, callers := b.visible(".lane"), b.visible(".caller"); len(lanes) != 9 || len(callers) != 7 {
		t.Errorf("%d lanes and %d clients show, want 9 and 7", len(lanes), len(callers))
	}
}

func TestPageShowsHostileNamesAsText(t *testing.T) {
	const markup = `"'><img src=x onerror=alert(1)><script>alert(1)<\script>{{.}}`
	name := markup + "</title></svg>\u202e" + strings.Repeat("long", 100)
	quoted := must(json.Marshal(name))(t)
	recorder := demoCLI(t)
	for file, content := range map[string]string{
		"audit.log": fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1","stage":"ResponseComplete","verb":"list",`+
			`"user":{"username":%s},"userAgent":%[1]s,`+
			`"objectRef":{"apiGroup":"autoscaling","apiVersion":"v2beta2","resource":"horizontalpodautoscalers"},`+
			`"responseStatus":{"code":200},"requestReceivedTimestamp":%q}`, quoted, time.Now().UTC().Format(time.RFC3339)),
		"hpa.json": fmt.Sprintf(`{"apiVersion":"autoscaling/v2beta2","kind":"HorizontalPodAutoscaler",`+
			`"metadata":{"name":%s,"namespace":%[1]s,"labels":{"team":%[1]s}}}`, quoted),
	} {
		controlplane.Check(t, os.WriteFile(filepath.Join(recorder.dir, file), []byte(content), 0o600))
	}
	b := newTab(t)
	b.open(recorder.run(1, "report", "-o", "html", "--cluster-name", name, "--audit-log", "audit.log", "--manifests", "hpa.json"))

	b.shows("h1", markup+`</title></svg>\u202e`)
	if !slices.ContainsFunc(b.visible(".caller h3"), func(agent string) bool { return strings.HasPrefix(agent, markup) }) {
		t.Errorf("the clients are %q", b.visible(".caller h3"))
	}
	if elements := evaluate[int](b, `document.querySelectorAll("img, script, [onerror]").length`); elements != 1 {
		t.Errorf("%d active elements, want the page's one script", elements)
	}
	b.do(chromedp.Focus("[name=owner]"), chromedp.KeyEvent(`"`))
	b.shows(findingNames, "hpa.json")
	b.fitsAPhone()
}

func TestPageFoldsAYearOfThreeHundredCRDs(t *testing.T) {
	recorder := newCLI(t, os.DevNull)
	controlplane.Check(t, storetest.Simulate(recorder.db, storetest.Options{Clients: 200, Objects: 200, SchemaFields: 3}))
	b := newTab(t)
	b.open(recorder.run(1, "report", "-o", "html"))
	b.shows(".release", "1.28", "1.29", "1.30", "1.31")
	if lanes := len(b.visible(".lane")); lanes != 15 {
		t.Errorf("%d lanes show at first, want 15", lanes)
	}
	b.tabTo("#timeline .more > summary")
	b.do(chromedp.KeyEvent("\r"))
	if lanes := len(b.visible(".lane")); lanes < 300 {
		t.Errorf("%d lanes show when unfolded, want one for each CRD", lanes)
	}
	b.do(chromedp.KeyEvent("\r"), chromedp.SendKeys("#timeline input", "widget299s"))
	b.shows(".lane .name", "widget299s.")
	b.do(chromedp.SendKeys("#findings input", "e")) // every finding has one, and a filter unfolds what it matches
	if shown, all := len(b.visible(findingNames)), len(decode[app.Report](recorder, 1, "report").Findings); shown != all {
		t.Errorf("%d of %d findings show", shown, all)
	}
	b.fitsAPhone()
}

func TestPageOfALiveLookFollowsTheHistory(t *testing.T) {
	plane := controlplane.ForTest(t, "1.24")
	recorder := newCLI(t, plane.Kubeconfig(controlplane.Admin))
	recorder.run(0, "snapshot")
	controlplane.Check(t, plane.Upgrade(t.Context(), "1.25"))
	b := newTab(t)
	b.open(recorder.run(3, "report", "--live", "-o", "html"))
	b.shows("#verdict h2", "incomplete")
	b.shows(".release", "1.24", "1.25")
	b.shows("#clients .empty", "Calls are unknown")
	b.do(chromedp.SendKeys("#timeline input", "podsecurity"))
	b.shows(".lane .end", "v1beta1 removed")
}

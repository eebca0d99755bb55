//go:build e2e

package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"recorder/cmd/recorder/internal/controlplane"
)

// advisesOnlyRun checks the flags that a daemon's page names.
func (b tab) advisesOnlyRun(usage string) {
	b.t.Helper()
	text := strings.Join(b.visible("#unseen, #next > p, .finding > ol, #coverage, #clients .empty"), " ")
	for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(text, -1) {
		if !strings.Contains(usage, flag+" ") {
			b.t.Errorf("run has no %s, which the page advises in %q", flag, text)
		}
	}
}

func TestPageOfTheDaemonFollowsTheCluster(t *testing.T) {
	plane := controlplane.ForTest(t, "1.25")
	applyCRD(t, plane.APIServer, "externalsecrets.external-secrets.io", "v1*", "v1beta1")
	// A CRD whose server stops while establishing it stays out of discovery for minutes after the restart.
	untilServed(t, plane, "/apis/external-secrets.io/v1")
	plane.StopAPIServer()
	recorder := newCLI(t, plane.Kubeconfig(controlplane.Admin))
	usage := recorder.run(0, "run", "--help")
	daemon, b := recorder.launchDaemon(nil, "--poll-interval=1s"), newTab(t)
	openWith := func(text string) {
		t.Helper()
		daemon.until(text, func() bool { _, page := daemon.get("/"); return strings.Contains(page, text) })
		b.do(chromedp.Navigate(daemon.url))
		b.advisesOnlyRun(usage)
	}

	openWith("cannot read the cluster")
	b.shows("#verdict h2", "incomplete")
	b.says("#unseen", "cannot be seen", "connection refused")
	b.shows("header p", "not observed yet")
	b.shows("#timeline .empty", "No observation yet")

	controlplane.Check(t, plane.Upgrade(t.Context(), "1.25"))
	daemon.untilStatus("/readyz", http.StatusOK)
	openWith("after the next scan, at")
	b.shows("header p", "Kubernetes v1.25")
	b.shows("#unseen, #age")
	b.shows("#verdict .faint", "Target: 1.26", "A fix to an object")

	for value, name := range map[string]string{"1.28": "1.28", "current": "current", "external-secrets=0.17": "external-secrets 0.17"} {
		evaluate[string](b, `document.querySelector("[name=target]").value = %q`, value)
		must(chromedp.RunResponse(b.ctx, chromedp.Click("#target button")))(t)
		b.shows(".answer > .faint", "Target: "+name)
		b.advisesOnlyRun(usage)
	}
	for _, query := range []string{"banana", "1.24", "1.999", "./crds", "flux=./crds", "1.26&target=1.27", "%zz"} {
		if status, answer := daemon.get("/?target=" + query); status != http.StatusBadRequest || strings.Contains(answer, "--") {
			t.Errorf("the target %s gets %d %.200s", query, status, answer)
		}
	}

	// With no audit log, only the request counters show this call.
	untilServed(t, plane, "/apis/external-secrets.io/v1beta1/externalsecrets")
	recorder.run(0, "snapshot")
	b.do(chromedp.Navigate(daemon.url + "/?target=external-secrets=0.17"))
	b.shows(".caller.blocker h3", "unnamed callers")
	b.follow(".caller.blocker .badge", ".cause.blocker .finding")
	b.shows(".finding:target > summary", "unknown client of external-secrets.io/v1beta1")
	b.advisesOnlyRun(usage)

	evaluate[bool](b, `(Date.now = (now => () => now + 10*60*1000)(Date.now()), document.dispatchEvent(new Event("visibilitychange")))`)
	b.shows("#age", "This page is 10 minutes old")
	must(chromedp.RunResponse(b.ctx, chromedp.Click("#age button")))(t)
	b.shows("#age")

	// A change makes a lane, and an outage leaves hatching across it.
	applyCRD(t, plane.APIServer, "externalsecrets.external-secrets.io", "v1*", "v1beta1-")
	openWith(`id="lane-externalsecrets`)
	plane.StopAPIServer()
	openWith("connection refused")
	seen := daemon.timeline().LastSeen.UTC().Format("2006-01-02 15:04")
	b.says("header p, #unseen", "last observed "+seen, "as it was at "+seen)
	b.says("#coverage tr.stale", "discovery as last seen")
	b.fitsAPhone()
	const underHatching = `(() => {
		document.querySelector(".lane").scrollIntoView({block: "center"});
		const gap = document.querySelector(".across .gap").getBoundingClientRect();
		const lane = document.querySelector(".lane > summary").getBoundingClientRect();
		return !!document.elementFromPoint(gap.x + gap.width/2, lane.y + lane.height/2).closest(".lane > summary");
	})()`
	if !evaluate[bool](b, underHatching) {
		t.Error("the hatching takes the clicks on a lane")
	}
}

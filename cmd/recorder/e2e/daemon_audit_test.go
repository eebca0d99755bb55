//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"recorder/cmd/recorder/internal/controlplane"
)

func TestAKillAmidRotationLosesNoCall(t *testing.T) {
	logs := t.TempDir()
	path := filepath.Join(logs, "audit.log")
	cluster := controlplane.ForTest(t, "1.31", "--audit-log-path="+path, "--audit-log-maxsize=1", "--audit-log-compress")
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))

	traffic, stopTraffic := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	callers.Go(func() {
		for i := 0; traffic.Err() == nil; i++ {
			// Each agent makes too few calls for an estimate, which could hide a lost one.
			caller := cluster.Client(controlplane.Operator, fmt.Sprintf("caller-%d/1.0 %s", i/50, strings.Repeat("x", 900)))
			_, _ = caller.Get(traffic, doomedSchemas+"/exempt") // the logs are the truth
			time.Sleep(time.Millisecond)
		}
	})
	rotations := func() int { return len(must(filepath.Glob(filepath.Join(logs, "*.gz")))(t)) }
	var daemon *runningDaemon
	for range 4 {
		daemon = recorder.startDaemon("--audit-log", path, "--scan-interval=0")
		daemon.untilMetric(`audit_events_total{intake="file"}`, 1)
		for _, step := range []func(){daemon.kill, func() {}} { // a rotation while it runs, and one while it does not
			seen := rotations()
			daemon.until("a rotation", func() bool { return rotations() > seen })
			step()
		}
	}
	daemon = recorder.startDaemon("--audit-log", path, "--scan-interval=0")
	seen := rotations()
	daemon.until("rotations", func() bool { return rotations() > seen+2 })
	stopTraffic()
	callers.Wait()
	daemon.until("compression to end", func() bool { return len(must(filepath.Glob(filepath.Join(logs, "*.log")))(t)) == 1 })
	cluster.StopAPIServer()
	daemon.stop()

	recorder.sameClientsAsIngest(logs)
	if broken := strings.Count(daemon.log(), "broken"); broken > 0 {
		t.Errorf("a record was taken for broken")
	}
	recorder.run(0, "db", "verify")
}

func TestTheDaemonReadsStandardInput(t *testing.T) {
	cluster := controlplane.ForTest(t, "1.31")
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	must(cluster.Client(controlplane.Operator, "inventory/2.1").Get(t.Context(), doomedSchemas))(t)
	pipe, feed, err := os.Pipe()
	controlplane.Check(t, err)
	defer pipe.Close()
	defer feed.Close()
	daemon := recorder.launchDaemon(pipe, "--audit-log=-")
	daemon.untilStatus("/readyz", http.StatusOK)
	must(feed.Write(must(os.ReadFile(cluster.AuditLog()))(t)))(t)
	daemon.until("the call, with the pipe still open", func() bool { return recorder.requestsOf("inventory") == 1 })
	daemon.stop()
}

func TestAnAPIServerPostsToTheWebhook(t *testing.T) {
	cluster, webhook := controlplane.ForTest(t, "1.31"), newAuditWebhook(t)
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	daemon := recorder.startDaemon(webhook.flags...)
	config := filepath.Join(t.TempDir(), "webhook.kubeconfig")
	controlplane.Check(t, os.WriteFile(config, fmt.Appendf(nil, `
apiVersion: v1
kind: Config
clusters: [{name: recorder, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: apiserver, user: {token: %q}}]
contexts: [{name: audit, context: {cluster: recorder, user: apiserver}}]
current-context: audit`, daemon.webhookURL(), webhook.certFile, webhook.token), 0o600))
	controlplane.Check(t, cluster.Upgrade(t.Context(), "1.31",
		"--audit-webhook-config-file="+config, "--audit-webhook-batch-max-wait=200ms"))

	for range 70 {
		must(cluster.Client(controlplane.Operator, "inventory/2.1").Get(t.Context(), doomedSchemas))(t)
	}
	daemon.until("all 70 calls", func() bool { return recorder.requestsOf("inventory") == 70 })
	if all, taken := daemon.metric("audit_webhook_requests_total"), daemon.metric(`audit_webhook_requests_total{code="200"}`); all > taken {
		t.Errorf("took %v of %v requests", taken, all)
	}
	if report := recorder.run(1, "report"); !strings.Contains(report, "inventory") {
		t.Errorf("the caller does not block:\n%s", report)
	}
	daemon.stop()
}

func TestTheWebhookKeepsWhatItTakesAndNothingElse(t *testing.T) {
	cluster, webhook := controlplane.ForTest(t, "1.33"), newAuditWebhook(t)
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorder.run(2, "run", "--listen=127.0.0.1:0", "--audit-webhook-listen=127.0.0.1:0")
	if !strings.Contains(recorder.stderr, "needs TLS") {
		t.Errorf("without TLS: %s", recorder.stderr)
	}
	daemon := recorder.startDaemon(append(webhook.flags, "--scan-interval=0")...)
	url, refused, stranger := daemon.webhookURL(), webhookBatch(t, 0), webhook
	stranger.token = "a guess"
	oversized := append(bytes.Clone(refused), bytes.Repeat([]byte(" "), 33<<20)...)
	for name, test := range map[string]struct {
		from auditWebhook
		body io.Reader
		want int
	}{
		"a wrong token":              {stranger, bytes.NewReader(refused), http.StatusUnauthorized},
		"half a list":                {webhook, bytes.NewReader(refused[:len(refused)/2]), http.StatusBadRequest},
		"other JSON":                 {webhook, strings.NewReader(`{"kind": "Pod"}`), http.StatusBadRequest},
		"no body":                    {webhook, http.NoBody, http.StatusBadRequest},
		"too much":                   {webhook, bytes.NewReader(oversized), http.StatusRequestEntityTooLarge},
		"too much, of no given size": {webhook, io.MultiReader(bytes.NewReader(oversized)), http.StatusRequestEntityTooLarge},
	} {
		if got := test.from.post(url, test.body); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}

	// The kill comes at once after the last 200, so each must have followed its commit.
	taken := t.TempDir()
	var posts sync.WaitGroup
	for seed := range uint64(20) {
		body := webhookBatch(t, seed+1)
		controlplane.Check(t, os.WriteFile(filepath.Join(taken, fmt.Sprint(seed)), body, 0o600))
		posts.Go(func() {
			if code := webhook.post(url, bytes.NewReader(body)); code != http.StatusOK {
				t.Errorf("a sound list got %d", code)
			}
		})
	}
	posts.Wait()
	daemon.kill()
	recorder.sameClientsAsIngest(taken)
}

//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff"
	"recorder/diff/readiness"
)

const doomedSchemas = "/apis/flowcontrol.apiserver.k8s.io/v1beta3/flowschemas" // 1.32 removes it

func TestTheDaemonServesItsHistory(t *testing.T) {
	cluster := controlplane.ForTest(t, "1.31")
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	must(cluster.Client(controlplane.Operator, "inventory/2.1").Get(t.Context(), doomedSchemas))(t)
	daemon := recorder.startDaemon("--poll-interval=1h", "--audit-log", cluster.AuditLog())

	// The looks that echo the start are 2, 10 and 42 seconds after it, so these can only come from a watch.
	for _, name := range []string{"pots", "pans", "cups", "jugs", "mugs"} {
		applyCRD(t, cluster.APIServer, name+".a.example.com", "v1*")
		daemon.untilChange("resource-added " + name + ".a.example.com")
	}
	daemon.untilMetric(`changes_total{breaking="false",type="resource-added"}`, 5)
	daemon.untilMetric(`source_state{source="objects",state="complete"}`, 1)

	t.Run("every reading command works on the file and on the URL", func(t *testing.T) {
		for _, db := range []string{recorder.db, daemon.url} {
			reader := newCLI(t, "")
			reader.db = db
			for command, want := range map[string]string{
				"log": "mugs", "diff --since 1h": "mugs", "versions mugs": "mugs", "clients": "inventory",
				"report --fail-on none --skip audit -o json": `"target": "1.32"`, "db verify": "", "db export": "mugs",
			} {
				if out := reader.run(0, strings.Fields(command)...); !strings.Contains(out, want) {
					t.Errorf("%s on %s lacks %q:\n%s", command, db, want, out)
				}
			}
		}
		if code, page := daemon.get("/"); code != http.StatusOK || !strings.Contains(page, "mugs") {
			t.Errorf("the page: %d %.300s", code, page)
		}
	})

	t.Run("the metrics pass promtool and name no one", func(t *testing.T) {
		daemon.untilMetric(`blockers{target="1.32"}`, 1)
		daemon.untilMetric(`deprecated_api_clients{group="flowcontrol.apiserver.k8s.io",removed_in="1.32",resource="flowschemas"`, 1)
		_, text := daemon.get("/metrics")
		if strings.Contains(text, "inventory") || strings.Contains(text, "operator") {
			t.Errorf("a client is named:\n%s", text)
		}
		check := exec.Command(controlplane.ToolForTest(t, "promtool"), "check", "metrics")
		check.Stdin = strings.NewReader(text)
		if out, err := check.CombinedOutput(); err != nil {
			t.Errorf("promtool: %v\n%s", err, out)
		}
	})

	recorder.run(2, "run", "--listen=127.0.0.1:0")
	if !strings.Contains(recorder.stderr, "another daemon") {
		t.Errorf("a second daemon said %q", recorder.stderr)
	}
	daemon.stop()

	recorder.env = append(recorder.env, "RECORDER_HISTORY_TOKEN=open-sesame")
	daemon = recorder.startDaemon()
	reader := newCLI(t, "")
	reader.db = daemon.url
	reader.run(2, "log")
	if !strings.Contains(reader.stderr, "RECORDER_HISTORY_TOKEN") {
		t.Errorf("without the token: %q", reader.stderr)
	}
	reader.env = recorder.env
	reader.run(0, "log")
	if gaps := daemon.timeline().Gaps; len(gaps) != 1 {
		t.Errorf("the time between two runs left the gaps %v", gaps)
	}
}

func TestTheDaemonRefusesAnotherClustersHistory(t *testing.T) {
	cluster, other := controlplane.ForTest(t, "1.33"), controlplane.ForTest(t, "1.33")
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorder.run(0, "snapshot", "--surface-only")
	saved := must(os.ReadFile(recorder.db))(t)
	recorder.run(2, "run", "--listen=127.0.0.1:0", "--kubeconfig", other.Kubeconfig(controlplane.Admin), "--audit-log", other.AuditLog())
	if !strings.Contains(recorder.stderr, "holds one cluster") || !bytes.Equal(saved, must(os.ReadFile(recorder.db))(t)) {
		t.Errorf("the history changed, or the refusal is unclear: %s", recorder.stderr)
	}
}

func TestTheDaemonWaitsForItsCluster(t *testing.T) {
	cluster := controlplane.ForTest(t, "1.33")
	cluster.StopAPIServer()
	daemon := newCLI(t, cluster.Kubeconfig(controlplane.Admin)).launchDaemon(nil)
	daemon.untilMetric(`failures_total{task="observe"}`, 2)
	daemon.untilStatus("/healthz", http.StatusOK)
	daemon.untilStatus("/readyz", http.StatusServiceUnavailable)
	controlplane.Check(t, cluster.Upgrade(t.Context(), "1.33"))
	daemon.untilStatus("/readyz", http.StatusOK)
	daemon.untilMetric(`source_state{source="objects",state="complete"}`, 1)
	daemon.stop()
}

// inbox receives notifications, or refuses them while it is closed.
type inbox struct {
	url string

	mutex    sync.Mutex
	closed   bool
	changes  []diff.Change
	blockers []readiness.Finding
}

func newInbox(t *testing.T) *inbox {
	in := &inbox{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		var news struct {
			Changes  []diff.Change
			Blockers []readiness.Finding
		}
		body, _ := io.ReadAll(r.Body)
		if in.closed || json.Unmarshal(body, &news) != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		in.changes, in.blockers = append(in.changes, news.Changes...), append(in.blockers, news.Blockers...)
	}))
	t.Cleanup(server.Close)
	in.url = server.URL + "/hooks/s3cret"
	return in
}

func (in *inbox) setClosed(closed bool) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.closed = closed
}

func (in *inbox) received() ([]diff.Change, []readiness.Finding) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return slices.Clone(in.changes), slices.Clone(in.blockers)
}

func (in *inbox) releases() (steps []string) {
	changes, _ := in.received()
	for _, change := range changes {
		if change.Type == diff.Release {
			steps = append(steps, change.From[:5]+" to "+change.To[:5])
		}
	}
	return steps
}

func TestNotificationsOutliveAKill(t *testing.T) {
	cluster, in := controlplane.ForTest(t, "1.31"), newInbox(t)
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorder.run(0, "snapshot", "--surface-only")
	applyCRD(t, cluster.APIServer, "olds.a.example.com", "v1*")
	recorder.run(0, "snapshot", "--surface-only")
	must(cluster.Client(controlplane.Operator, "inventory/2.1").Get(t.Context(), doomedSchemas))(t)
	recorder.run(0, "ingest", cluster.AuditLog())

	in.setClosed(true)
	recorder.env = append(recorder.env, "RECORDER_NOTIFY_URL="+in.url)
	daemon := recorder.startDaemon("--log-level=debug", "--scan-interval=0")
	applyCRD(t, cluster.APIServer, "pots.a.example.com", "v1*")
	daemon.untilChange("resource-added pots.a.example.com")
	daemon.untilMetric(`failures_total{task="notify"}`, 1)
	daemon.kill()
	if strings.Contains(daemon.log(), "s3cret") {
		t.Error("the log holds the URL")
	}

	in.setClosed(false)
	daemon = recorder.startDaemon("--scan-interval=0")
	daemon.untilMetric("notifications_total", 1)
	applyCRD(t, cluster.APIServer, "pans.a.example.com", "v1*")
	daemon.untilMetric("notifications_total", 2)
	daemon.stop()

	daemon = recorder.startDaemon("--scan-interval=0")
	applyCRD(t, cluster.APIServer, "cups.a.example.com", "v1*")
	daemon.untilMetric("notifications_total", 1)
	changes, blockers := in.received()
	if d := cmp.Diff(outline(decode[app.Changes](recorder, 0, "log", "--since", "@2").Changes), outline(changes)); d != "" {
		t.Errorf("want each change since the first start once: %s", d)
	}
	if len(blockers) != 1 || !strings.Contains(blockers[0].Subject, "inventory") {
		t.Errorf("want the one blocker once, got %+v", blockers)
	}
}

func TestARollbackIsNotifiedOnceItIsConfirmed(t *testing.T) {
	const settling = 5 * time.Second
	cluster, in := controlplane.ForTest(t, "1.33"), newInbox(t)
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorder.env = append(recorder.env, "RECORDER_NOTIFY_URL="+in.url)
	daemon := recorder.startDaemon("--settling-time", settling.String(), "--scan-interval=0")
	controlplane.Check(t, cluster.Upgrade(t.Context(), "1.32"))
	daemon.until("the notification", func() bool { return len(in.releases()) > 0 })
	changes, _ := in.received()
	if age := time.Since(changes[0].Time); age < settling || changes[0].Unconfirmed ||
		!slices.Equal(in.releases(), []string{"v1.33 to v1.32"}) {
		t.Errorf("notified %s after the rollback: %+v", age, changes[0])
	}
}

//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
)

// The object is moved to v1 after the daemon's scan, and then the operator drops v1beta1 from one CRD after another.
func TestAnOperatorsUpgradeIsOnePostWithNoStaleBlocker(t *testing.T) {
	cluster, in := controlplane.ForTest(t, "1.33"), newInbox(t)
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	resources := []string{"pots", "pans", "cups"}
	for _, name := range resources {
		applyCRD(t, cluster.APIServer, name+".a.example.com", "v1*", "v1beta1")
	}
	untilServed(t, cluster, "/apis/a.example.com/v1beta1/cups")
	apply := func(version string) {
		path := fmt.Sprintf("/apis/a.example.com/%s/namespaces/default/pots/a?fieldManager=deploy", version)
		body := fmt.Appendf(nil, "---\n{apiVersion: a.example.com/%s, kind: Xpot, metadata: {name: a, labels: {at: %[1]s}}}", version)
		must(cluster.Client(controlplane.Admin, "deploy/1").Do(t.Context(), http.MethodPatch, path, controlplane.ApplyPatch, body))(t)
	}
	apply("v1beta1")
	recorder.env = append(recorder.env, "RECORDER_NOTIFY_URL="+in.url, "RECORDER_SKIP=audit,metrics")
	daemon := recorder.startDaemon()
	daemon.untilStatus("/history", http.StatusOK) // which waits for the first scan

	apply("v1")
	for _, name := range resources {
		applyCRD(t, cluster.APIServer, name+".a.example.com", "v1*")
		time.Sleep(time.Second)
	}
	if report := verdictOf(recorder, "--db", daemon.url, "report"); report.Verdict != readiness.Ready {
		t.Errorf("%s right after the upgrade: %v %v", report.Verdict, report.Findings, report.Coverage)
	}
	daemon.untilMetric("notifications_total", 1)
	changes, blockers := in.received()
	if all := daemon.changes(); len(changes) != len(all) || len(changes) < len(resources) || len(blockers) > 0 {
		t.Errorf("the first post has %q of %q, and the blockers %v", outline(changes), all, blockers)
	}
	daemon.stop()
}

func untilServed(t *testing.T, cluster *controlplane.ControlPlane, path string) {
	t.Helper()
	client := cluster.Client(controlplane.Admin, "setup/1")
	controlplane.Check(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true,
		func(ctx context.Context) (bool, error) {
			_, err := client.Get(ctx, path)
			return err == nil, nil
		}))
}

//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"recorder/cmd/recorder/internal/controlplane"
)

func TestTheDaemonRecoversFromAFullDisk(t *testing.T) {
	disk, posted := t.TempDir(), t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=8m"); err != nil {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { controlplane.Check(t, syscall.Unmount(disk, 0)) })
	cluster, webhook := controlplane.ForTest(t, "1.33"), newAuditWebhook(t)
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorder.db = filepath.Join(disk, "history.db")
	daemon := recorder.startDaemon(append(webhook.flags, "--scan-interval=0")...)
	url, ballast := daemon.webhookURL(), filepath.Join(disk, "ballast")
	if os.WriteFile(ballast, make([]byte, 8<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}

	// The file's own free pages may take a few.
	for seed, code := uint64(0), http.StatusOK; code != http.StatusServiceUnavailable; seed++ {
		body := webhookBatch(t, seed)
		controlplane.Check(t, os.WriteFile(filepath.Join(posted, fmt.Sprint(seed)), body, 0o600))
		code = webhook.post(url, bytes.NewReader(body))
		if code != http.StatusOK && code != http.StatusServiceUnavailable || seed == 500 {
			t.Fatalf("list %d got %d", seed, code)
		}
	}
	applyCRD(t, cluster.APIServer, "pots.a.example.com", "v1*")
	daemon.untilStatus("/readyz", http.StatusServiceUnavailable)
	daemon.untilStatus("/healthz", http.StatusOK)
	if daemon.metric("history_writable") != 0 || daemon.metric("cluster_reachable") != 1 ||
		!strings.Contains(daemon.log(), "no space left") {
		t.Error("the metrics or the log do not tell a full disk")
	}

	// Nothing is posted again, as nothing reaches a pod that is not ready.
	controlplane.Check(t, os.Remove(ballast))
	daemon.untilStatus("/readyz", http.StatusOK)
	daemon.untilChange("resource-added pots.a.example.com")
	recorder.sameClientsAsIngest(posted)
	if code := webhook.post(url, bytes.NewReader(webhookBatch(t, 1000))); code != http.StatusOK {
		t.Errorf("with room again, a list got %d", code)
	}
	daemon.stop()
	recorder.run(0, "db", "verify")
}

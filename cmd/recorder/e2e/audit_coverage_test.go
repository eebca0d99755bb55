//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

func TestALogMustShowRecordersOwnScan(t *testing.T) {
	cluster := controlplane.ForTest(t, "1.33")
	recorder := newCLI(t, cluster.Kubeconfig(controlplane.Admin))
	recorder.run(0, "snapshot")
	foreign, nineDays := filepath.Join(t.TempDir(), "foreign.log"), snapshot.Period{From: time.Now().AddDate(0, 0, -9), To: time.Now()}
	audittest.Append(t, foreign, audittest.Text(t, audittest.Plain, slices.Collect(audittest.Hum(nineDays))...))
	recorder.run(0, "ingest", foreign)

	for _, question := range [][]string{{"report"}, {"report", "--live"}} {
		got := coverageIn(verdictOf(recorder, question...), snapshot.SourceAudit)
		if got.Sufficient() || !strings.Contains(got.Detail, "not this cluster's whole log") {
			t.Errorf("%s with another cluster's log: %+v", question, got)
		}
		got = coverageIn(verdictOf(recorder, append(question, "--audit-log", cluster.AuditLog())...), snapshot.SourceAudit)
		if got.State != snapshot.Complete {
			t.Errorf("%s with the cluster's own log too: %+v", question, got)
		}
	}
}

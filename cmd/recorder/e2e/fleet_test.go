//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/cmd/recorder/internal/fleet"
)

// fleetDocBlocks returns the code blocks of one language in docs/fleet.md.
func fleetDocBlocks(t *testing.T, language string) (blocks []string) {
	page, err := os.ReadFile("../../../docs/fleet.md")
	controlplane.Check(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("docs/fleet.md has no %s", language)
	}
	return blocks
}

func TestFleetOfRealReportsAndExports(t *testing.T) {
	duckdb, dir := controlplane.ToolForTest(t, "duckdb"), t.TempDir()
	controlplane.Check(t, os.Mkdir(filepath.Join(dir, "exports"), 0o700))
	server := controlplane.ForTest(t, "1.24")
	// One server stands for two clusters: us is recorded after one more call than eu.
	for _, name := range []string{"eu", "us"} {
		_, err := server.Client(controlplane.Operator, "laggard/1.0").Get(t.Context(), "/apis/batch/v1beta1/cronjobs")
		controlplane.Check(t, err)
		recorder := newCLI(t, server.Kubeconfig(controlplane.Admin))
		recorder.run(0, "snapshot")
		recorder.run(0, "ingest", server.AuditLog())
		controlplane.Check(
			t,
			os.WriteFile(filepath.Join(dir, name+".json"), []byte(recorder.run(1, "report", "--cluster-name", name, "-o", "json")), 0o600),
		)
		controlplane.Check(t, os.WriteFile(filepath.Join(dir, "exports", name+".jsonl"), []byte(recorder.run(0, "db", "export")), 0o600))
	}

	all := decode[fleet.Fleet](
		newCLI(t, os.DevNull),
		1,
		"fleet",
		filepath.Join(dir, "eu.json"),
		filepath.Join(dir, "us.json"),
		"--expect",
		"eu,us,asia",
	)
	if len(all.Clusters) != 3 || len(all.Shared) != 1 || len(all.Shared[0].Subjects) != 1 ||
		!strings.Contains(all.Shared[0].Subjects[0].Subject, "laggard") {
		t.Errorf("want three rows, and the laggard shared: %+v", all)
	}

	answers := []string{"", "laggard,batch,v1beta1,cronjobs,2,3,", "us,v1.24."}
	queries := fleetDocBlocks(t, "sql")
	if len(queries) != len(answers) {
		t.Fatalf("docs/fleet.md has %d queries, and this test %d answers", len(queries), len(answers))
	}
	for i, query := range queries {
		cmd := exec.Command(duckdb, "-csv", "-c", query)
		cmd.Dir = dir
		if output := chartOutput(t, cmd); !strings.Contains(output, answers[i]) {
			t.Errorf("want %q from\n%s\ngot\n%s", answers[i], query, output)
		}
	}
}

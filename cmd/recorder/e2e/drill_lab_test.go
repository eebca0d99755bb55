//go:build e2e && lab

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"recorder/diff/readiness"
	"recorder/snapshot"
)

func TestTheLabDrillScoresInFull(t *testing.T) {
	lab, dir := os.Getenv("RECORDER_LAB"), filepath.Join(t.TempDir(), "drill")
	script := func(name string, args ...string) {
		output, err := exec.Command(filepath.Join(lab, "lab", name), args...).CombinedOutput()
		if t.Logf("%s", output); err != nil {
			t.Fatalf("%s %s: %v", name, args, err)
		}
	}
	t.Cleanup(func() { script("cluster", "down", dir) })
	script("drill", "plant", dir)
	recorder := newCLI(t, filepath.Join(dir, "admin.kubeconfig"))
	recorder.run(0, "snapshot")
	recorder.run(0, "ingest", filepath.Join(dir, "audit.log"))
	question := []string{
		"report",
		"--target",
		"1.25",
		"--crds",
		filepath.Join(lab, "crds", "flux-source-v1.8.0.yaml"),
		"--manifests",
		filepath.Join(dir, "git"),
	}
	verdictOf(recorder, question...)
	saved := filepath.Join(dir, "report.json")
	if err := os.WriteFile(saved, []byte(recorder.run(1, append(question, "-o", "json")...)), 0o600); err != nil {
		t.Fatal(err)
	}
	script("drill", "score", saved)
}

func TestCheckKnowsEachKindThatStoppedBeingServed(t *testing.T) {
	table, err := os.ReadFile(filepath.Join(os.Getenv("RECORDER_LAB"), "truth", "served.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	var releases []string
	lastServed := map[snapshot.Type]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		row := strings.Split(line, "\t") // release, group, version, resource, kind; oldest release first
		releases = append(releases, row[0])
		lastServed[snapshot.Type{APIVersion: snapshot.GroupVersion{Group: row[1], Version: row[2]}, Kind: row[4]}] = row[0]
	}
	releases = slices.Compact(releases)
	recorder, kinds := newCLI(t, ""), 0
	for kind, release := range lastServed {
		next := slices.Index(releases, release) + 1
		if next == len(releases) {
			continue
		}
		kinds++
		file := filepath.Join(recorder.dir, "manifest.yaml")
		if err := os.WriteFile(file, []byte(siteObject(kind.APIVersion.String(), kind.Kind, "a")), 0o600); err != nil {
			t.Fatal(err)
		}
		before, after := verdictOf(
			recorder,
			"check",
			"--target",
			release,
			file,
		), verdictOf(
			recorder,
			"check",
			"--target",
			releases[next],
			file,
		)
		if before.Verdict != readiness.Ready || len(before.NotJudged) > 0 || after.Verdict != readiness.Blocked {
			t.Errorf("%s is %s at %s and %s at %s", kind, before.Verdict, release, after.Verdict, releases[next])
		}
	}
	if kinds != 71 {
		t.Errorf("checked %d kinds, want 71", kinds)
	}
}

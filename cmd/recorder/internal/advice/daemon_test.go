package advice

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"recorder/diff/readiness"
	"recorder/snapshot"
)

// declaredRemedies reads the libraries' source, so that a new remedy is tested without being listed.
func declaredRemedies(t *testing.T, root string) (remedies []snapshot.Remedy) {
	declaration := regexp.MustCompile(`Remedy = "([a-z-]+)"`)
	collect := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			remedies = append(remedies, snapshot.Remedy(match[1]))
		}
		return err
	}
	for _, library := range []string{"snapshot", "diff"} {
		if err := filepath.WalkDir(root+library, collect); err != nil {
			t.Fatal(err)
		}
	}
	return remedies
}

func TestADaemonIsAdvisedOnlyTheFlagsOfRun(t *testing.T) {
	const root = "../../../../"
	reference, err := os.ReadFile(root + "docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	_, usage, _ := strings.Cut(string(reference), "## recorder run\n")
	usage, _, _ = strings.Cut(usage, "\n## ")
	remedies := declaredRemedies(t, root)
	if len(remedies) < 30 {
		t.Fatalf("found only the remedies %q", remedies)
	}
	for _, remedy := range remedies {
		if remedy == readiness.NameRelease || remedy == readiness.GiveValues { // a daemon is never given a chart
			continue
		}
		report := readiness.Report{Findings: []readiness.Finding{{Steps: []readiness.Step{{Do: "Do it.", Remedy: remedy}}}}}
		for _, source := range []snapshot.Source{snapshot.SourceDiscovery, snapshot.SourceAudit, snapshot.SourceObjects} {
			report.Coverage = append(report.Coverage, snapshot.Coverage{Source: source, State: snapshot.Partial, Remedy: remedy})
		}
		DaemonReport(&report)
		Findings(report.Findings)
		lines := []string{report.Findings[0].Fix}
		for _, coverage := range Coverage(report.Coverage) {
			lines = append(lines, coverage.Detail)
		}
		text := strings.Join(lines, "\n")
		for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(text, -1) {
			if !strings.Contains(usage, flag+" ") {
				t.Errorf("the advice for %s names %s: %s", remedy, flag, text)
			}
		}
	}
}

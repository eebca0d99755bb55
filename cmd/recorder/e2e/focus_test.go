//go:build e2e

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot"
)

func TestNewCRDsFetchOnlyWhatTheyCanAffect(t *testing.T) {
	s := newSite(t, "1.33")
	s.ok(
		s.define(siteCRD("Oven", "Cluster", "v1*", "v1beta1")),
		s.define(strings.ReplaceAll(siteCRD("Tray", "Cluster", "v1*"), "bakery.test", "other.test")),
	)
	// report gives the blockers, and whether the run asked for anything of other groups.
	report := func(versions ...string) (blockers []string, widely bool) {
		before := len(must(os.ReadFile(s.AuditLog()))(t))
		crds := s.write("new.yaml", siteCRD("Oven", "Cluster", versions...))
		got := verdictOf(newCLI(t, s.Kubeconfig(controlplane.Admin)), "report", "--live", "--skip", "audit", "--crds", crds)
		if !coverageIn(got, snapshot.SourceObjects).Sufficient() {
			t.Errorf("coverage is %v", got.Coverage)
		}
		for line := range strings.Lines(string(must(os.ReadFile(s.AuditLog()))(t)[before:])) {
			widely = widely ||
				strings.Contains(line, `"userAgent":"recorder/`) && (strings.Contains(line, "trays") || strings.Contains(line, "/pods"))
		}
		for _, finding := range blockersOf(got) {
			blockers = append(blockers, string(finding.Rule))
		}
		return blockers, widely
	}
	if blockers, widely := report("v1*", "v1beta1-"); len(blockers) > 0 || widely {
		t.Errorf("with no object to own anything: blockers %q, and other groups read is %t", blockers, widely)
	}
	s.ok(s.create("/apis/bakery.test/v1/ovens", siteObject("bakery.test/v1", "Oven", "owner")))
	s.ok(s.create("/api/v1/namespaces/default/configmaps",
		siteObject("v1", "ConfigMap", "dependent", s.ownedBy("/apis/bakery.test/v1/ovens/owner", "bakery.test/v1beta1"))))
	if blockers, widely := report("v2", "v1*", "v1beta1"); len(blockers) > 0 || widely {
		t.Errorf("when no version goes: blockers %q, and other groups read is %t", blockers, widely)
	}
	if blockers, widely := report("v1*", "v1beta1-"); !slices.Equal(blockers, []string{"owner-reference"}) || !widely {
		t.Errorf("when an owner's version goes: blockers %q, and other groups read is %t", blockers, widely)
	}
}

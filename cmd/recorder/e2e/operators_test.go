//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/readiness"
)

// secretsCRD has the versions that external-secrets gives an ExternalSecret, and a schema of its own.
func secretsCRD(versions ...string) string {
	return strings.ReplaceAll(siteCRD("ExternalSecret", "Namespaced", versions...), "bakery.test", "external-secrets.io")
}

func TestANewcomerLearnsWhichReleaseBreaksSomething(t *testing.T) {
	s := newSite(t, "1.34")
	s.write("external-secrets/Chart.yaml", "{apiVersion: v2, name: external-secrets, version: 7.0.0, appVersion: v0.16.1}")
	s.ok(
		s.define(secretsCRD("v1*", "v1beta1")), s.define(siteCRD("Oven", "Namespaced", "v1*")),
		s.apply(siteObject("external-secrets.io/v1beta1", "ExternalSecret", "db")),
	)
	recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
	wantSecrets := func(want string, args ...string) {
		t.Helper()
		document := decode[app.Operators](recorder, 0, args...)
		if len(document.Operators) != 1 || len(document.Others) != 1 || document.Others[0].Group != "bakery.test" {
			t.Fatalf("%s: %+v", args, document)
		}
		operator := document.Operators[0]
		if got := fmt.Sprint(operator.Name, " ", operator.Release, " ", operator.Basis, " ", operator.FirstBreak); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
	const breaks = " &{0.17 1 [external-secrets.io/v1beta1] [externalsecrets.external-secrets.io]}"
	wantSecrets("external-secrets 0.16 crds"+breaks, "operators", "--live")
	s.ok(s.sh("helm install secrets ./external-secrets", ""))
	wantSecrets("external-secrets v0.16.1 helm"+breaks, "operators", "--live")
	s.ok(s.sh("kubectl label crd externalsecrets.external-secrets.io app.kubernetes.io/version=v0.16.2", ""))
	wantSecrets("external-secrets v0.16.2 label"+breaks, "operators", "--live")
	if table := recorder.run(0, "operators", "--live"); !strings.Contains(table, "report --live --operator external-secrets=0.17") {
		t.Errorf("the table does not say what to run next:\n%s", table)
	}

	report := []string{"report", "--live", "--skip", "audit"}
	namesRelease := func(f readiness.Finding) bool { return strings.Contains(f.Message, "Dropped in external-secrets 0.17") }
	if next := verdictOf(recorder, report...); next.Verdict != readiness.Ready || !slices.ContainsFunc(next.Findings, namesRelease) {
		t.Errorf("with no target: %+v", next)
	}
	report = append(report, "--operator", "external-secrets=0.17")
	wantBlockers(t, verdictOf(recorder, report...), "object-written externalsecrets.external-secrets.io default/db")

	versions := decode[app.Versions](recorder, 0, "versions", "--live", "externalsecrets").Resources
	if len(versions) != 1 || !slices.Equal(versions[0].WrittenAs, []string{"v1beta1"}) {
		t.Errorf("versions --live: %+v", versions)
	}
	clients := decode[app.Clients](recorder, 0, "clients", "--live", "--all", "externalsecrets").Clients
	if len(clients) != 1 || clients[0].Version != "v1beta1" {
		t.Errorf("clients --live: %+v", clients)
	}
	if _, err := os.Stat(recorder.db); err == nil {
		t.Error("--live wrote a history")
	}
	recorder.run(0, "snapshot")
	wantSecrets("external-secrets v0.16.2 label"+breaks, "operators")

	// Once the object has moved, only the schemas of a far release are in doubt, and its CRDs settle that.
	s.ok(s.sh("kubectl delete externalsecret db", ""), s.apply(siteObject("external-secrets.io/v1", "ExternalSecret", "db")))
	// The server's counters still show this test's own call at v1beta1, so they are left unread.
	recorder = newCLI(t, s.Kubeconfig(controlplane.Admin))
	report = []string{"report", "--live", "--skip", "audit,counters,metrics", "--operator", "external-secrets=2.0"}
	far := verdictOf(recorder, report...)
	if far.Verdict != readiness.Incomplete || !strings.Contains(coverageIn(far, readiness.SourceCatalog).Detail, "--crds") {
		t.Errorf("across a breaking schema: %+v", far)
	}
	crds := s.write("new.yaml", secretsCRD("v1*", "v1beta1-"))
	if given := verdictOf(recorder, append(report, "--crds", crds)...); given.Verdict != readiness.Ready {
		t.Errorf("with the CRDs given: %+v", given)
	}
}

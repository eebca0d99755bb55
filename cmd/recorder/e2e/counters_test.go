//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

// runController builds the controller-runtime program for a version, and runs it until it has reconciled.
func (s *site) runController(version, kubeconfig string) (stop func()) {
	program, logPath := filepath.Join(s.dir, "controller-"+version), filepath.Join(s.dir, version+".log")
	build := exec.CommandContext(s.t.Context(), "go", "build", "-ldflags=-s -w -X main.version="+version, "-o", program, ".")
	build.Dir = "testdata/controller"
	if output, err := build.CombinedOutput(); err != nil {
		s.t.Fatalf("building the controller: %v\n%s", err, output)
	}
	log := must(os.Create(logPath))(s.t)
	defer log.Close()
	cmd := exec.CommandContext(s.t.Context(), program)
	cmd.Env, cmd.Stderr = []string{"KUBECONFIG=" + kubeconfig}, log
	s.ok(cmd.Start())
	s.until("the controller", func() bool { return strings.Contains(string(must(os.ReadFile(logPath))(s.t)), "reconciled") })
	return func() {
		s.ok(cmd.Process.Kill())
		_ = cmd.Wait() // it was killed
	}
}

// grant binds a new role to a service account, which runs a Deployment if an image is given.
func (s *site) grant(account, groups, resources, verbs, image string) {
	const rbac = "rbac.authorization.k8s.io/v1"
	s.ok(
		s.create("/apis/"+rbac+"/clusterroles", siteObject(rbac, "ClusterRole", account, "",
			fmt.Sprintf("rules: [{apiGroups: [%q], resources: [%q], verbs: [%s]}]", groups, resources, verbs))),
		s.create("/apis/"+rbac+"/clusterrolebindings", siteObject(rbac, "ClusterRoleBinding", account, "",
			fmt.Sprintf("roleRef: {kind: ClusterRole, name: %s}\nsubjects: [{kind: ServiceAccount, namespace: default, name: %[1]s}]",
				account))),
	)
	if image != "" {
		s.ok(s.create("/apis/apps/v1/namespaces/default/deployments", siteObject("apps/v1", "Deployment", account, "", fmt.Sprintf(
			"spec: {selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[1]s}}, "+
				"spec: {serviceAccountName: %[1]s, containers: [{name: main, image: %q, env: [{name: KEY, value: CANARY}]}]}}}",
			account, image))))
	}
}

// untilWatches waits for the API server to count some open watches on loaves.
func (s *site) untilWatches(version string, open int) {
	s.until(fmt.Sprint(open, " watches at ", version), func() bool {
		metrics, _ := s.Client(controlplane.Admin, "setup/1").Get(s.t.Context(), "/metrics")
		gauge := fmt.Sprintf(`(?m)^apiserver_longrunning\w+\{.*"loafs".*"WATCH",version=%q\} %d$`, version, open)
		return regexp.MustCompile(gauge).Match(metrics)
	})
}

func TestAPinnedControllerIsFoundWithNoLog(t *testing.T) {
	s := newSite(t, "1.34")
	target := s.defineLoaves()
	s.ok(s.create("/apis/bakery.test/v1/namespaces/default/loafs", siteObject("bakery.test/v1", "Loaf", "rye")))
	s.ok(s.StartControllers(t.Context()))
	s.untilWatches("v1", 1) // the garbage collector's
	s.grant("backup", "*", "*", "list, watch", "example.invalid/backup:3")
	s.grant("audit", "bakery.test", "*", "list, watch", "example.invalid/audit:2")
	s.grant("abandoned", "bakery.test", "loafs", "list, watch", "")
	s.grant("writer", "bakery.test", "loafs", "create", "example.invalid/writer:1")
	s.grant("oven", "bakery.test", "loafs", "get, list, watch", "example.invalid/oven:1.4")
	kubeconfig := must(s.ServiceAccountKubeconfig(t.Context(), "default", "oven"))(t)

	// It runs under the role that it prints for itself.
	s.ok(s.apply(newCLI(t, s.Kubeconfig(controlplane.Admin)).run(0, "rbac", "--helm")),
		s.sh("kubectl create clusterrolebinding recorder --clusterrole recorder --user "+string(controlplane.Nobody), ""))
	recorder := newCLI(t, s.Kubeconfig(controlplane.Nobody))
	question := []string{"report", "--live", "--crds", target, "--skip", "audit"}
	wantOutcome(t, verdictOf(recorder, question...), "ready")

	stop := s.runController("v1beta1", kubeconfig)
	recorder.run(0, "snapshot")
	report := verdictOf(recorder, question...)
	wantOutcome(t, report, "blocked blocker", "a watch is open",
		"suspect default/oven, by ClusterRole/oven, runs Deployment oven (example.invalid/oven:1.4)")
	var named []string
	for _, suspect := range unknownCaller(report).Counted.Suspects {
		if !suspect.Wildcard {
			named = append(named, suspect.Name)
		}
	}
	if got := strings.Join(named, " "); got != "oven abandoned audit" || strings.Contains(fmt.Sprint(report), "CANARY") {
		t.Errorf("the suspects are %q in %v", got, report)
	}

	stop()
	s.untilWatches("v1beta1", 0)
	wantOutcome(t, verdictOf(recorder, question...), "blocked blocker", "has closed") // down is not moved

	defer s.runController("v1", kubeconfig)()
	wantOutcome(t, verdictOf(recorder, question...), "ready warning", "probably moved")
	// With no history, one sample cannot tell a watcher that moved from one that is down.
	wantOutcome(t, verdictOf(newCLI(t, s.Kubeconfig(controlplane.Nobody)), question...), "ready warning", "a watcher has stopped")

	dropsFirst := s.write("first.yaml", siteCRD("Loaf", "Namespaced", "v1-", "v1beta1*"))
	report = verdictOf(recorder, "report", "--live", "--crds", dropsFirst)
	// There the counters cannot tell the controller from the garbage collector, but only a client creates a loaf.
	wantOutcome(t, report, "blocked blocker", "it is offered first", "1 request (create)")
}

func TestCountersCheckTheLog(t *testing.T) {
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	controlplane.Check(t, os.WriteFile(policy, []byte(`apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: None, resources: [{group: bakery.test}]}, {level: Metadata}]
`), 0o600))
	s := newSite(t, "1.34", "--audit-policy-file="+policy)
	target := s.defineLoaves() // which reads v1
	recorder := newCLI(t, s.Kubeconfig(controlplane.Admin))
	recorder.run(0, "snapshot")
	s.ok(s.get("setup/1", "/api/v1/pods"))
	earlier, hum := filepath.Join(s.dir, "earlier.log"), audittest.Hum(snapshot.Period{From: time.Now().Add(-9 * aDay), To: time.Now()})
	audittest.Append(t, earlier, audittest.Text(t, audittest.Plain, slices.Collect(hum)...))
	recorder.run(0, "ingest", s.AuditLog(), earlier)

	wantOutcome(t, verdictOf(recorder, "report"), "ready", "lacks counted calls on 1 API")
	wantOutcome(t, verdictOf(recorder, "report", "--crds", target), "incomplete", "bakery.test/v1 loafs: ", "0 logged")
	s.ok(s.get("poller/1", oldLoaves))
	wantOutcome(t, verdictOf(recorder, "report", "--live", "--crds", target, "--audit-log", s.AuditLog()), "blocked blocker")
}

// wantNoUnknownCaller checks that none of the control plane's own calls passes for a client's.
func wantNoUnknownCaller(s *site, recorder *cli, dropsAVersion string) {
	s.untilWatches("v1", 1)
	own := s.write("own.yaml", siteCRD("Loaf", "Namespaced", "v1", "v1beta1*"))
	question := []string{"report", "--live", "--skip", "audit"}
	wantOutcome(s.t, verdictOf(recorder, append(question, "--crds", own)...), "ready")
	wantOutcome(s.t, verdictOf(recorder, append(question, "--crds", dropsAVersion)...), "ready")
	if found := unknownCaller(verdictOf(recorder, append(question, "--target", "1.37")...)); found.Rule != "" {
		s.t.Errorf("for a target that is far off: %+v", found)
	}
}

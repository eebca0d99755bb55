//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/diff/plan"
	"recorder/diff/readiness"
)

// planner plans on a site, and follows the plan as its people would.
type planner struct {
	*site
	recorder *cli
}

func newPlanner(s *site) planner { return planner{s, newCLI(s.t, s.Kubeconfig(controlplane.Admin))} }

// ask looks at the cluster now. The test's own calls at old versions are in the metrics, and are nobody's to fix.
func (p planner) ask(command string, args ...string) []string {
	return append([]string{command, "--live", "--skip", "audit", "--skip", "counters", "--skip", "metrics"}, args...)
}

func (p planner) output(format string, args ...string) []byte {
	p.t.Helper()
	cmd := p.recorder.command(p.ask("plan", append(args, "-o", format)...)...)
	output, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok && failure.ExitCode() != 1 {
		p.t.Fatalf("recorder plan %s: %v\n%s%s", args, err, failure.Stderr, output)
	}
	return output
}

func (p planner) plan(args ...string) plan.Plan {
	p.t.Helper()
	var made plan.Plan
	p.ok(json.Unmarshal(p.output("json", args...), &made))
	return made
}

func (p planner) script(args ...string) string {
	p.t.Helper()
	return p.write("stage.sh", string(p.output("script", args...)))
}

// shell prepares to run a script with dash, which has nothing beyond POSIX.
func (p planner) shell(script string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), controlplane.ToolForTest(p.t, "dash"), script)
	cmd.Dir = p.dir
	cmd.Env = []string{"HOME=" + p.dir, "PATH=" + p.path, "KUBECONFIG=" + p.Kubeconfig(controlplane.Person)}
	return cmd
}

func (p planner) run(wantExit int, script string) string {
	p.t.Helper()
	cmd := p.shell(script)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantExit {
		log, _ := exec.Command("sh", "-c", `cat "$0"/recorder-saved-*/errors.log`, p.dir).Output()
		p.t.Fatalf("the script: %v, want exit %d\n%s%s", err, wantExit, output, log)
	}
	return string(output)
}

// follow takes every stage to the letter, and returns their targets. A step with no command goes to the person, along with its findings.
func (p planner) follow(question []string, person func(stage plan.Stage, step plan.Step, findings []readiness.Finding)) []string {
	p.t.Helper()
	var taken []string
	for range 10 {
		made := p.plan(question...)
		stage := made.Stages[0]
		p.run(0, p.script(question...))
		for _, step := range stage.Steps {
			findings := slices.DeleteFunc(slices.Clone(made.Findings), func(f readiness.Finding) bool {
				return !slices.Contains(step.Findings, f.ID)
			})
			switch {
			case step.Scripted || step.Optional || step.When == readiness.After && len(findings) == 0:
			case step.Run != "":
				p.ok(p.sh(step.Run, ""))
			default:
				person(stage, step, findings)
			}
		}
		taken = append(taken, stage.Target)
		if len(made.Stages) == 1 {
			return taken
		}
	}
	p.t.Fatalf("the plan has no end: %s", taken)
	return nil
}

func (p planner) wantReady(args ...string) {
	p.t.Helper()
	if report := verdictOf(p.recorder, p.ask("report", args...)...); report.Verdict != readiness.Ready {
		p.t.Errorf("the verdict is %s:\n%s", report.Verdict, p.output("table", args...))
	}
}

func targetsOf(made plan.Plan) []string {
	var targets []string
	for _, stage := range made.Stages {
		targets = append(targets, stage.Target)
	}
	return targets
}

// seenObject is an object or a CRD.
type seenObject struct {
	Metadata metav1.ObjectMeta
	Spec     json.RawMessage
	Status   struct{ StoredVersions []string }
}

func (s *site) read(path string, into any) {
	s.t.Helper()
	body, err := s.Client(controlplane.Admin, "setup/1").Get(s.t.Context(), path)
	s.ok(err, json.Unmarshal(body, into))
}

func (s *site) see(path string) seenObject {
	s.t.Helper()
	var object seenObject
	s.read(path, &object)
	return object
}

func (s *site) storedVersions(crd string) string {
	s.t.Helper()
	stored := s.see("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + crd).Status.StoredVersions
	return strings.Join(slices.Sorted(slices.Values(stored)), " ")
}

// typedCRD is siteCRD with a schema for each version, given as "v1* size: {type: integer}".
func typedCRD(kind string, versions ...string) string {
	var names []string
	for _, version := range versions {
		name, _, _ := strings.Cut(version, " ")
		names = append(names, name)
	}
	crd := siteCRD(kind, "Namespaced", names...)
	for _, version := range versions {
		_, fields, _ := strings.Cut(version, " ")
		schema := fmt.Sprintf("properties: {spec: {type: object, properties: {%s}}}", fields)
		crd = strings.Replace(crd, "x-kubernetes-preserve-unknown-fields: true", schema, 1)
	}
	return crd
}

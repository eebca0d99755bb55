package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"recorder/diff/plan"
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/catalog"
	"recorder/snapshot/lifecycle"
)

var now = time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)

// cluster is an input with helpers to furnish it.
type cluster struct{ readiness.Input }

func on(release snapshot.Minor) *cluster {
	c := &cluster{readiness.Input{Now: lifecycle.Project(snapshot.NewSurface(), release), Schemas: snapshot.Schemas{}}}
	c.Evidence = snapshot.Evidence{Window: snapshot.Period{From: now.AddDate(0, -1, 0), To: now}, Tally: &snapshot.Tally{}}
	c.Coverage = []snapshot.Coverage{{Source: snapshot.SourceDiscovery, State: snapshot.Complete}}
	return c
}

var widgetsID = snapshot.ResourceID{Group: "example.com", Name: "widgets"}

// widgets takes versions such as "v1* v1beta1-": a star marks the storage version, and a dash one that is not served.
func widgets(versions string) *snapshot.Resource {
	resource := &snapshot.Resource{ResourceID: widgetsID, Kind: "Widget", Namespaced: true, CRD: &snapshot.CRD{Conversion: "None"}}
	for version := range strings.FieldsSeq(versions) {
		resource.Versions = append(resource.Versions, snapshot.Version{
			Name: strings.TrimRight(version, "*-"), Served: !strings.Contains(version, "-"), Storage: strings.Contains(version, "*"),
		})
	}
	return resource
}

func release(versions string) plan.Stop {
	return plan.Stop{Name: versions, CRDs: []*snapshot.Resource{widgets(versions)}}
}

// has installs the CRD, with one object for each team, applied at the storage version.
func (c *cluster) has(versions string, teams ...string) *cluster {
	resource := widgets(versions)
	c.Now.Install(resource)
	stored := resource.At(resource.Storage()).GroupVersion()
	list := snapshot.ObjectList{ResourceID: widgetsID, Count: len(teams)}
	for i, team := range teams {
		list.Objects = append(list.Objects, snapshot.Object{
			Namespace: "shop", Name: fmt.Sprint("w", i), Labels: snapshot.Labels("team=" + team),
			Writes: []snapshot.Write{{Manager: "git", Applied: true, APIVersion: stored, Time: now}},
		})
	}
	c.Policy.OwnerLabel = "team"
	c.Evidence.Scan.Lists = []snapshot.ObjectList{list, {
		ResourceID: snapshot.ParseResourceID("customresourcedefinitions.apiextensions.k8s.io"),
		Objects:    []snapshot.Object{{Name: widgetsID.String()}},
	}}
	return c
}

func (c *cluster) file(apiVersion, kind string) {
	c.Evidence.Manifests = append(c.Evidence.Manifests, snapshot.Manifest{
		APIVersion: snapshot.ParseGroupVersion(apiVersion), Kind: kind, File: "all.yaml",
	})
}

func to(minor snapshot.Minor) plan.Stop { return plan.Stop{Release: minor} }

func (c *cluster) plan(t *testing.T, goal plan.Stop, via ...plan.Stop) plan.Plan {
	t.Helper()
	c.Target = goal.Target
	route := plan.NewRoute(c.Input, goal, via)
	asItIs := func(_ int, input readiness.Input) (readiness.Input, error) { return input, nil }
	made, err := plan.Make(c.Input, slices.Concat(route.Operators, route.Kubernetes), asItIs)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range made.Findings {
		if stages := stagesOf(made, f.ID); len(stages) != 1 {
			t.Errorf("%s of %s stands in the stages %q", f.Rule, f.Subject, stages)
		}
	}
	return made
}

func stagesOf(made plan.Plan, id string) []string {
	var targets []string
	for _, stage := range made.Stages {
		if slices.ContainsFunc(stage.Steps, func(step plan.Step) bool { return id == "" || slices.Contains(step.Findings, id) }) {
			targets = append(targets, stage.Target)
		}
	}
	return targets
}

// movesOf gives each finding as "stage severity rule from to".
func movesOf(made plan.Plan) []string {
	var moves []string
	for _, f := range made.Findings {
		from, to := snapshot.ParseGroupVersion(f.API), snapshot.ParseGroupVersion(f.Replacement)
		moves = append(moves, fmt.Sprint(stagesOf(made, f.ID)[0], " ", f.Severity, " ", f.Rule, " ", from.Version, " ", to.Version))
	}
	return moves
}

func want(t *testing.T, got []string, wanted ...string) {
	t.Helper()
	if delta := cmp.Diff(wanted, got); delta != "" {
		t.Errorf("(-want +got):\n%s", delta)
	}
}

func TestEachMinorReleaseIsAStage(t *testing.T) {
	made := on(29).plan(t, to(34))
	want(t, stagesOf(made, ""), "1.30", "1.31", "1.32", "1.33", "1.34")
	if made.Verdict != readiness.Ready || made.Target != "1.34" || made.Next().Do != "Upgrade Kubernetes to 1.30." {
		t.Errorf("got %s for %s, and next: %s", made.Verdict, made.Target, made.Next().Do)
	}
}

func TestAFixNamesASteppingStoneAndIsCarriedForward(t *testing.T) {
	const group = "flowcontrol.apiserver.k8s.io"
	c := on(25)
	c.file(group+"/v1beta1", "FlowSchema")
	old := snapshot.API{Group: group, Version: "v1beta1", Resource: "flowschemas"}
	calls := c.Evidence.Tally.Of(snapshot.Build{User: "ci", UserAgent: "tuner/1"}, old)
	calls.Add(1, now, snapshot.List, snapshot.Answered)
	want(t, movesOf(c.plan(t, to(32))),
		"1.26 blocker client-calls v1beta1 v1beta2", "1.26 blocker manifest v1beta1 v1beta2",
		"1.29 blocker client-calls v1beta2 v1beta3", "1.29 blocker manifest v1beta2 v1beta3",
		"1.32 blocker client-calls v1beta3 v1", "1.32 blocker manifest v1beta3 v1")
	if got := c.Evidence.Manifests[0].APIVersion.Version; got != "v1beta1" {
		t.Errorf("the input's manifest became %s", got)
	}
}

func TestWhereFindingsStand(t *testing.T) {
	for name, test := range map[string]struct {
		from, to         snapshot.Minor
		apiVersion, kind string
		want             []string
	}{
		"a blocker waits for its removal":    {21, 25, "batch/v1beta1", "CronJob", []string{"1.25 blocker manifest v1beta1 v1"}},
		"a deprecation waits for the end":    {21, 24, "batch/v1beta1", "CronJob", []string{"1.24 warning manifest v1beta1 v1"}},
		"what is broken already comes first": {22, 24, "extensions/v1beta1", "Ingress", []string{"1.23 blocker manifest v1beta1 v1"}},
		"a kind that ends stands once":       {23, 27, "policy/v1beta1", "PodSecurityPolicy", []string{"1.25 blocker manifest v1beta1 "}},
		"a file may be written for the goal": {28, 31, "admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := on(test.from)
			c.file(test.apiVersion, test.kind)
			want(t, movesOf(c.plan(t, to(test.to))), test.want...)
		})
	}
}

func TestAWaiverThatOneStageUsesIsNotCalledUnused(t *testing.T) {
	c := on(23)
	c.file("policy/v1beta1", "PodSecurityPolicy")
	c.file("flowcontrol.apiserver.k8s.io/v1beta2", "FlowSchema")
	for _, subject := range []string{"*PodSecurityPolicy*", "*FlowSchema*", "nothing"} {
		c.Policy.Waivers = append(c.Policy.Waivers, readiness.Waiver{Subject: subject, Reason: "known", Until: now})
	}
	if found := c.plan(t, to(26)).Findings; len(found) != 1 || found[0].Subject != "waiver nothing" {
		t.Errorf("got %v", found)
	}
}

func TestStops(t *testing.T) {
	for name, test := range map[string]struct {
		today, goal string
		via, want   []string
	}{
		"none where a version is shared": {"v1 v1beta1*", "v1*", []string{"v1* v1beta1"}, nil},
		"one that bridges": {"v1beta1*", "v1*", []string{"v1beta2 v1beta1*", "v1* v1beta1", "v1* v1beta2"},
			[]string{"v1* v1beta1"}},
		"the newest that will do": {"v1beta1*", "v1*", []string{"v1 v1beta1*", "v1* v1beta1"}, []string{"v1* v1beta1"}},
		"two if it takes two": {"v1alpha1*", "v1*", []string{"v1beta1* v1alpha1", "v1beta1*", "v1* v1beta1"},
			[]string{"v1beta1* v1alpha1", "v1* v1beta1"}},
		"one that makes nobody move twice": {"v1beta2* v1beta1", "v1*", []string{"v1* v1beta2 v1beta1", "v1* v1beta2"},
			[]string{"v1* v1beta2 v1beta1"}},
		"a version that is only listed is no bridge": {"v1beta1*", "v1* v1beta1-", []string{"v1* v1beta1"}, []string{"v1* v1beta1"}},
		"none that does not help":                    {"v1alpha1*", "v1*", []string{"v1* v1beta1"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var via []plan.Stop
			for _, versions := range test.via {
				via = append(via, release(versions))
			}
			made := on(30).has(test.today, "retail").plan(t, release(test.goal), via...)
			want(t, stagesOf(made, ""), append(test.want, test.goal)...)
		})
	}
}

func TestStoredVersionsCarryForward(t *testing.T) {
	made := on(30).has("v1alpha1*", "retail").plan(t, release("v1*"), release("v1beta1* v1alpha1"), release("v1* v1beta1"))
	want(t, movesOf(made),
		"v1* v1beta1 blocker managed-fields v1alpha1 v1beta1", "v1* v1beta1 blocker object-written v1alpha1 v1beta1",
		"v1* v1beta1 blocker stored-version v1alpha1 v1beta1",
		"v1* blocker managed-fields v1beta1 v1", "v1* blocker object-written v1beta1 v1", "v1* blocker stored-version v1beta1 v1")
	for _, stage := range made.Stages {
		if slices.ContainsFunc(stage.Steps, func(step plan.Step) bool { return step.Scripted }) {
			t.Errorf("%s has a scripted step, and is not the first stage with work", stage.Target)
		}
	}
}

func TestWithNoBridge(t *testing.T) {
	if next := on(30).has("v1beta1*", "retail").plan(t, release("v1*")).Next(); !strings.Contains(next.Do, "serves both v1beta1 and v1") {
		t.Errorf("with objects: %s", next.Do)
	}
	next := on(30).has("v1beta1*").plan(t, release("v1*")).Next()
	if next.Scripted || !strings.Contains(next.Run, `test -z "$objects" && kubectl delete`) {
		t.Errorf("with no objects: %+v", next)
	}
	want(t, stagesOf(on(30).has("v1beta1*").plan(t, release("v1*"), release("v1* v1beta1")), ""), "v1* v1beta1", "v1*")
}

// outline gives each step as "when owner findings tag first-word".
func outline(stage plan.Stage) []string {
	var lines []string
	for _, step := range stage.Steps {
		verb, _, _ := strings.Cut(step.Do, " ")
		lines = append(lines, fmt.Sprintf("%s %s %d scripted=%t %s", step.When, step.Owner, len(step.Findings), step.Scripted, verb))
	}
	return lines
}

func TestStepsAreJoinedByOwnerAndInOrder(t *testing.T) {
	made := on(30).has("v1 v1beta1*", "retail", "search", "retail").plan(t, release("v1*"))
	want(t, outline(made.Stages[0]),
		"before retail 4 scripted=true Move", "before search 2 scripted=true Move",
		"before cluster admin 1 scripted=true Make", "before cluster admin 1 scripted=true Write",
		"before retail 2 scripted=false Change", "before search 1 scripted=false Change",
		"during cluster admin 0 scripted=false Upgrade", "after cluster admin 0 scripted=false Check")
}

func TestWhatArrivesWithTheUpgradeIsDoneDuringIt(t *testing.T) {
	made := on(30).has("v1beta1*", "retail").plan(t, release("v1* v1beta1-"))
	want(t, outline(made.Stages[0]),
		"during cluster admin 0 scripted=false Upgrade", "during retail 1 scripted=false Change",
		"after cluster admin 0 scripted=false Check")
}

func TestAMigrationWaitsForThePersonWhoseStepComesFirst(t *testing.T) {
	c := on(30).has("v1 v1beta1*")
	crd := &c.Evidence.Scan.Lists[1].Objects[0]
	crd.ManagedBy = snapshot.ManagedBy{Deployer: snapshot.ArgoCD, Name: "infra"}
	steps := c.plan(t, release("v1*")).Stages[0].Steps
	if steps[0].Scripted || steps[1].Scripted || !strings.Contains(steps[2].Do, "Upgrade Argo CD application infra") {
		t.Errorf("got %+v", steps)
	}
}

func TestTheCatalogOffersTheStops(t *testing.T) {
	c := on(30)
	var releases []catalog.Target
	for _, text := range []string{"external-secrets=0.9", "external-secrets=0.18"} {
		target, err := catalog.ParseTarget(text)
		if err != nil {
			t.Fatal(err)
		}
		releases = append(releases, target)
	}
	releases[0].Install(c.Now)
	made := c.plan(t, plan.Stop{Release: 31, Operators: releases[1:]})
	want(t, stagesOf(made, ""), "external-secrets 0.16", "external-secrets 0.18", "1.31")
}

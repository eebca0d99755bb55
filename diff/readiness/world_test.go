package readiness

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

const day = 24 * time.Hour

var present = time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return present.Add(-d) }

// world is a cluster on 1.24 that is about to go to 1.25, with the CRD widgets.example.com.
type world struct{ Input }

func newWorld() *world {
	w := &world{Input{Target: Target{Release: 25}, Schemas: snapshot.Schemas{}}}
	w.Evidence = snapshot.Evidence{Window: snapshot.Period{From: ago(30 * day), To: ago(0)}, Tally: &snapshot.Tally{}}
	w.Coverage = []snapshot.Coverage{{Source: snapshot.SourceDiscovery, State: snapshot.Complete}}
	w.on(24)
	return w
}

func (w *world) on(release snapshot.Minor) {
	w.Now = lifecycle.SurfaceAt(release)
	for _, resource := range w.Now.Resources {
		resource.Verbs = []string{"list"}
	}
	w.Now.Install(widgets("v1*", "v1beta1"))
	w.Evidence.Surfaces = []snapshot.Surface{w.Now}
}

// widgets takes the most stable version first. One ends in * if it is stored, and in - if it is not served.
func widgets(versions ...string) *snapshot.Resource {
	resource := &snapshot.Resource{
		Group: "example.com", Name: "widgets",
		Kind: "Widget", Namespaced: true, CRD: &snapshot.CRD{Conversion: "None"},
	}
	for _, version := range versions {
		resource.Versions = append(resource.Versions, snapshot.Version{
			Name: strings.TrimRight(version, "*-"), Served: !strings.Contains(version, "-"), Storage: strings.Contains(version, "*"),
		})
	}
	return resource
}

func (w *world) installs(versions ...string) {
	w.Target.CRDs = []*snapshot.Resource{widgets(versions...)}
}

const (
	oldJobs    = "batch/v1beta1 cronjobs"
	newJobs    = "batch/v1 cronjobs"
	policies   = "policy/v1beta1 podsecuritypolicies"
	oldWidgets = "example.com/v1beta1 widgets"
	newWidgets = "example.com/v1 widgets"
)

func api(text string) snapshot.API {
	version, resource, _ := strings.Cut(text, " ")
	gv := snapshot.ParseGroupVersion(version)
	return snapshot.API{Group: gv.Group, Version: gv.Version, Resource: resource}
}

func inShop(name string) snapshot.ObjectName {
	return snapshot.ObjectName{Namespace: "shop", Name: name}
}

// call records a request by "user agent", or "user agent in workload", that was answered, on the objects named.
func (w *world) call(client string, verb snapshot.Verbs, on string, age time.Duration, objects ...string) *snapshot.Calls {
	return w.answered(snapshot.Answered, client, verb, on, age, objects...)
}

func (w *world) answered(
	outcome snapshot.Outcomes, client string, verb snapshot.Verbs, on string, age time.Duration, objects ...string,
) *snapshot.Calls {
	user, agent, _ := strings.Cut(client, " ")
	agent, workload, _ := strings.Cut(agent, " in ")
	calls := w.Evidence.Tally.Of(snapshot.Build{User: user, UserAgent: agent, Workload: workload}, api(on))
	calls.Add(snapshot.RequestID(age/time.Second), ago(age), verb, outcome)
	for _, name := range objects {
		calls.Touch(snapshot.Touch{ObjectName: inShop(name), Verbs: verb, Last: ago(age)})
	}
	return calls
}

// every records calls at a steady pace, from one age down to another.
func (w *world) every(gap time.Duration, client string, verb snapshot.Verbs, on string, first, last time.Duration, objects ...string) {
	for age := last; age <= first; age += gap {
		w.call(client, verb, on, age, objects...)
	}
}

// logged gives the world a complete audit log of its whole window.
func (w *world) logged() { w.loggedFor(30 * day) }

func (w *world) loggedFor(age time.Duration) {
	periods := snapshot.Periods{{From: ago(age), To: ago(0)}}
	w.Evidence.Tally.Coverage.Logged, w.Evidence.Tally.Coverage.Reads = periods, periods
	w.Coverage = append(w.Coverage, snapshot.Coverage{Source: snapshot.SourceAudit, State: snapshot.Complete})
}

// changed has a CRD first observed at an age, on a cluster that was first observed 40 days ago.
func (w *world) changed(age time.Duration, crd *snapshot.Resource) {
	w.Now = w.Now.Clone()
	w.Now.Install(crd)
	w.Evidence.Surfaces = append(w.Evidence.Surfaces, w.Now)
	w.Evidence.SurfaceTimes = []time.Time{ago(40 * day), ago(age)}
}

func wrote(manager, apiVersion string, age time.Duration) snapshot.Write {
	return snapshot.Write{Manager: manager, APIVersion: snapshot.ParseGroupVersion(apiVersion), Time: ago(age)}
}

// object adds one to the namespace shop. Names must come in order, and the result lasts until the next.
func (w *world) object(of, name string, writes ...snapshot.Write) *snapshot.Object {
	scan, id := &w.Evidence.Scan, api(of).ResourceID()
	i := slices.IndexFunc(scan.Lists, func(list snapshot.ObjectList) bool { return list.ResourceID == id })
	if i < 0 {
		i, scan.Lists = len(scan.Lists), append(scan.Lists, snapshot.ObjectList{ResourceID: id})
	}
	list := &scan.Lists[i]
	list.Objects = append(list.Objects, snapshot.Object{ObjectName: inShop(name), Writes: writes})
	return &list.Objects[len(list.Objects)-1]
}

func manifest(apiVersion, kind, name string, hooks ...string) snapshot.Manifest {
	return snapshot.Manifest{
		APIVersion: snapshot.ParseGroupVersion(apiVersion), Kind: kind,
		Name:  name,
		Hooks: hooks,
	}
}

func (w *world) file(line int, m snapshot.Manifest) {
	m.File, m.Line = "all.yaml", line
	w.Evidence.Manifests = append(w.Evidence.Manifests, m)
}

func (w *world) release(manifests ...snapshot.Manifest) {
	w.Evidence.Scan.Releases = append(w.Evidence.Scan.Releases, snapshot.HelmRelease{
		ObjectName: inShop("till"), Revision: 3, Time: ago(day), Status: "deployed", Manifests: manifests,
	})
}

// guard adds a rule, given as "groups versions resources operations", to the webhook configuration gate.
func (w *world) guard(rule string) *snapshot.AdmissionRule {
	part := func(i int) []string { return strings.Split(strings.Fields(rule)[i], ",") }
	scan := &w.Evidence.Scan
	scan.Admission = append(scan.Admission, snapshot.AdmissionRule{
		Holder: snapshot.ResourceID{Group: "admissionregistration.k8s.io", Name: "validatingwebhookconfigurations"}, Name: "gate",
		Groups: part(0), Versions: part(1), Resources: part(2), Operations: part(3),
	})
	return &scan.Admission[len(scan.Admission)-1]
}

func (w *world) assess(t testing.TB) Report {
	t.Helper()
	report, err := Assess(w.Input)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// scene is a change to the world, with its findings as "severity rule name", joined by commas.
type scene struct {
	name  string
	setup func(w *world)
	want  string
	// says are texts that the findings must hold, or with a leading "!" must not.
	says []string
}

func says(texts ...string) []string { return texts }

func play(t *testing.T, scenes []scene) {
	for _, s := range scenes {
		t.Run(s.name, func(t *testing.T) {
			w := newWorld()
			s.setup(w)
			report := w.assess(t)
			var got, lines []string
			for _, f := range report.Findings {
				got = append(got, strings.TrimSpace(fmt.Sprint(f.Severity, " ", f.Rule, " ", f.name)))
				lines = append(lines, fmt.Sprintln(f.Subject, f.Owner, f.ManagedBy, f.Message, f.Exemption, f.Evidence, f.Fix))
			}
			text := strings.Join(lines, "")
			if got := strings.Join(got, ", "); got != s.want {
				t.Errorf("got %q, want %q\n%s", got, s.want, text)
			}
			for _, want := range s.says {
				if want, absent := strings.CutPrefix(want, "!"); strings.Contains(text, want) == absent {
					t.Errorf("holding %q should be %t:\n%s", want, !absent, text)
				}
			}
			if err := validate(t, report); err != nil {
				t.Error(err)
			}
			checkAnyOrder(t, w.Input, report)
		})
	}
}

// checkAnyOrder runs the rules shuffled, on an input that they have been run on before.
func checkAnyOrder(t *testing.T, input Input, want Report) {
	t.Helper()
	shuffled := slices.Clone(rules)
	random := rand.New(rand.NewPCG(1, 2))
	for range 4 {
		random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		got, err := assess(input, shuffled)
		if delta := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Finding{})); err != nil || delta != "" {
			t.Fatalf("the rules in another order give another report: %v\n%s", err, delta)
		}
	}
}

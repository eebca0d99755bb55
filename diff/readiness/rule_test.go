package readiness

import (
	"slices"
	"testing"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// gapsOf lists what falls short, as "source state".
func gapsOf(report Report) []string {
	var gaps []string
	for _, coverage := range report.Coverage {
		if !coverage.Sufficient() {
			gaps = append(gaps, string(coverage.Source)+" "+string(coverage.State))
		}
	}
	return gaps
}

func TestGaps(t *testing.T) {
	for want, setup := range map[string]func(*world){
		"discovery missing": func(w *world) { w.Coverage = nil },
		"lifecycle partial": func(w *world) { w.Target.Release = lifecycle.Newest + 1 },
		"like partial": func(w *world) {
			w.Target.Like = &newWorld().Now
			w.Target.Like.Resources[api(oldWidgets).ResourceID()].CRD = nil
		},
		"scope partial": func(w *world) {
			w.Evidence.Scan.Namespaces = []snapshot.Namespace{{Name: "shop"}}
			w.Policy.Namespaces = []string{"shpo"}
		},
	} {
		w := newWorld()
		if verdict := w.assess(t).Verdict; verdict != Ready {
			t.Fatalf("an untouched world is %s", verdict)
		}
		setup(w)
		if report := w.assess(t); report.Verdict != Incomplete || !slices.Equal(gapsOf(report), []string{want}) {
			t.Errorf("%s with %q, want incomplete with %q", report.Verdict, gapsOf(report), want)
		}
	}
}

func TestARulesGapMakesTheVerdictIncomplete(t *testing.T) {
	blind := rule{find: func(*index) result {
		return result{gaps: []snapshot.Coverage{{Source: snapshot.SourceObjects, State: snapshot.Forbidden}}}
	}}
	report, err := assess(newWorld().Input, []rule{blind})
	if err != nil || report.Verdict != Incomplete || !slices.Equal(gapsOf(report), []string{"objects forbidden"}) {
		t.Errorf("%s with %q: %v", report.Verdict, gapsOf(report), err)
	}
}

func TestChainedStepsRememberStoredVersions(t *testing.T) {
	w := newWorld()
	w.Now.Install(widgets("v1beta1*"))
	w.installs("v1*", "v1beta1")
	if report := w.assess(t); report.Verdict != Ready {
		t.Fatalf("the first step is %s: %v", report.Verdict, report.Findings)
	}
	given := w.Target.CRDs[0]
	w.Now = w.Target.Future(w.Now)
	if stored := w.Now.Resources[given.ResourceID].CRD.StoredVersions; !slices.Equal(stored, []string{"v1", "v1beta1"}) {
		t.Errorf("stored versions are %v", stored)
	}
	if given.CRD.StoredVersions != nil {
		t.Error("the target's own CRD was changed")
	}
	w.installs("v1*")
	if report := w.assess(t); report.Verdict != Blocked || report.Findings[0].Rule != StoredVersion {
		t.Errorf("the second step is %s: %v", report.Verdict, report.Findings)
	}
}

func TestAnotherClustersStoredVersionsAreItsOwn(t *testing.T) {
	w, other := newWorld(), newWorld()
	id := api(oldWidgets).ResourceID()
	other.Now.Resources[id].CRD.StoredVersions = []string{"v1", "v1beta1"}
	future := Target{Like: &other.Now}.Future(w.Now)
	if stored := future.Resources[id].CRD.StoredVersions; !slices.Equal(stored, []string{"v1"}) {
		t.Errorf("stored versions are %v", stored)
	}
}

package readiness

import (
	"recorder/snapshot"
)

// softenUnrelated turns blockers into warnings where an operator's upgrade has no part in them:
// in a group that it does not touch, whatever blocks is broken already.
func softenUnrelated(x *index, findings []Finding) {
	target := x.Target
	if target.Release != 0 || target.Like != nil || target.Current || len(target.CRDs)+len(target.Operators) == 0 {
		return
	}
	touched := map[string]bool{}
	for _, crd := range target.CRDs {
		touched[crd.Group] = true
	}
	// The chart and its release must be sound as a whole, or the upgrade itself fails.
	chartFiles, releases := map[string]bool{}, map[string]bool{}
	for _, manifest := range target.Chart {
		chartFiles[manifest.File] = true
	}
	for _, upgrade := range x.releases.all {
		releases[subjectOf(upgrade.release)] = true
		for id := range upgrade.held {
			touched[id.Group] = true
		}
	}
	for _, operator := range target.Operators {
		for _, kind := range operator.Operator.Kinds {
			touched[kind.Group] = true
		}
	}
	for _, release := range ownReleases(target.Operators, x.Evidence.Scan.Releases) {
		releases[subjectOf(&release)] = true
	}
	for i := range findings {
		f := &findings[i]
		// A finding on a whole CRD has the bare group as its API.
		related := f.API == "" || touched[f.API] || touched[snapshot.ParseGroupVersion(f.API).Group]
		if f.Severity == Blocker && !related && !releases[f.Subject] && (f.File == "" || !chartFiles[f.File]) {
			f.Severity, f.Message = Warning, f.Message+" This upgrade has no part in it."
		}
	}
}

package readiness

import (
	"slices"

	"recorder/snapshot"
)

// softenUnrelated turns blockers into warnings where an operator's upgrade has no part in them:
// in a group that it does not touch, whatever blocks is broken already.
func softenUnrelated(x *index, findings []Finding) {
	target := x.Target
	if !target.IsOperatorsAlone() {
		return
	}
	touched := target.groups(x.releases)
	// The chart and its release must be sound as a whole, or the upgrade itself fails.
	chartFiles, releases := map[string]bool{}, map[string]bool{}
	for _, manifest := range target.Chart {
		chartFiles[manifest.File] = true
	}
	for _, upgrade := range x.releases.all {
		releases[subjectOf(upgrade.release)] = true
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

// IsOperatorsAlone reports whether the target changes CRDs, and nothing of Kubernetes itself.
func (t Target) IsOperatorsAlone() bool {
	return t.Release == 0 && t.Like == nil && !t.Current && len(t.CRDs)+len(t.Chart)+len(t.Operators) > 0
}

// HasChart reports whether the target's manifests could be those of a Helm release.
func (t Target) HasChart() bool {
	return slices.ContainsFunc(t.Chart, func(manifest snapshot.Manifest) bool { return !manifest.IsCRD() || manifest.ChartFile != "" })
}

// Groups are the API groups that the target's operators define, or did in the Helm releases that they upgrade.
func (t Target) Groups(releases []snapshot.HelmRelease) map[string]bool {
	return t.groups(matchCharts(t, releases))
}

func (t Target) groups(upgrades chartUpgrades) map[string]bool {
	groups := map[string]bool{}
	for _, crd := range t.CRDs {
		groups[crd.Group] = true
	}
	for _, operator := range t.Operators {
		for _, kind := range operator.Operator.Kinds {
			groups[kind.Group] = true
		}
	}
	for _, upgrade := range upgrades.all {
		for id := range upgrade.shipped() {
			groups[id.Group] = true
		}
	}
	return groups
}

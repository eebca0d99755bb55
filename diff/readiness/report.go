package readiness

import (
	"maps"
	"slices"
	"time"

	"recorder/snapshot"
)

// Verdict answers whether the upgrade is safe, as far as APIs go.
type Verdict string

// The verdicts. Incomplete means no blocker was found, and something could not be seen.
const (
	Ready      Verdict = "ready"
	Blocked    Verdict = "blocked"
	Incomplete Verdict = "incomplete"
)

// Report is a verdict with all that it rests on.
type Report struct {
	Cluster string `json:"cluster"`
	// ClusterUID is that of the kube-system namespace, if it was read.
	ClusterUID string    `json:"clusterUID,omitempty"`
	Release    string    `json:"release"`
	Target     string    `json:"target"`
	Time       time.Time `json:"time"`
	// Scope says how the findings were narrowed, if they were.
	Scope string `json:"scope,omitempty"`
	// Settings names the settings file that had a say, if one did.
	Settings string              `json:"settings,omitempty"`
	Verdict  Verdict             `json:"verdict"`
	Findings []Finding           `json:"findings"`
	Coverage []snapshot.Coverage `json:"coverage"`
	// NotJudged counts the manifests of each apiVersion that nothing defines.
	NotJudged []NotJudged `json:"notJudged"`
}

// NotJudged is the manifests of one apiVersion that nothing defines.
type NotJudged struct {
	API       string `json:"api"`
	Manifests int    `json:"manifests"`
}

// Count counts the findings of one severity.
func (r Report) Count(severity Severity) int {
	count := 0
	for i := range r.Findings {
		if r.Findings[i].Severity == severity {
			count++
		}
	}
	return count
}

// ManifestsNotJudged counts the manifests that nothing defines.
func (r Report) ManifestsNotJudged() int {
	count := 0
	for _, api := range r.NotJudged {
		count += api.Manifests
	}
	return count
}

// Covered reports whether everything that was not skipped could be seen.
func (r Report) Covered() bool { return snapshot.Sufficient(r.Coverage) }

// Judge gives the verdict that the findings and the coverage call for.
func (r Report) Judge() Verdict {
	switch {
	case r.Count(Blocker) > 0:
		return Blocked
	case !r.Covered():
		return Incomplete
	}
	return Ready
}

// newReport applies the user's policy to what the rules found, and gives the verdict.
func newReport(x *index, found result) Report {
	findings := found.findings
	softenUnrelated(x, findings)
	for i := range findings {
		findings[i].finish()
	}
	policy := x.Policy
	policy.assignOwners(findings, labelledNamespaces(x))
	scope := scopeGaps(x, findings)
	// Waivers come before narrowing, so that one team's report does not call another's waivers unused.
	unused := policy.waive(findings, x.Evidence.Window.To)
	blockers := Report{Findings: findings}.Count(Blocker)
	findings = append(policy.narrow(findings), unused...)
	if findings == nil {
		findings = []Finding{} // a list in JSON
	}
	policy.markKnown(findings)
	slices.SortFunc(findings, compareFindings)
	slices.SortFunc(found.gaps, compareGaps)

	sources := orNothingRead(x.callers.cover(x.Coverage, x.Evidence.Scan.Prometheus))
	report := Report{
		Cluster:    x.Cluster,
		ClusterUID: x.ClusterUID,
		Release:    x.Now.Release.String(),
		Target:     x.releases.title(x.Target),
		Time:       x.Evidence.Window.To,
		Scope:      policy.scope(),
		Settings:   policy.File,
		Verdict:    Ready,
		Findings:   findings,
		Coverage:   slices.Concat(sources, x.Target.gaps(x.Now), catalogCoverage(x), scope, found.gaps),
		NotJudged:  notJudged(x.upgrade, x.Evidence.Manifests),
	}
	if hidden := blockers - report.Count(Blocker); hidden > 0 {
		report.Scope += ", which leaves out " + snapshot.Count(hidden, "blocker")
	}
	report.Verdict = report.Judge()
	return report
}

func notJudged(up *upgrade, manifests []snapshot.Manifest) []NotJudged {
	counts := map[string]int{}
	for _, manifest := range manifests {
		if !up.Standing(up.apiOf(manifest.Type)).Defined() && !up.lacksBuiltIn(manifest) {
			counts[manifest.APIVersion.String()]++
		}
	}
	all := []NotJudged{}
	for _, api := range slices.Sorted(maps.Keys(counts)) {
		all = append(all, NotJudged{api, counts[api]})
	}
	return all
}

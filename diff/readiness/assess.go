package readiness

import (
	"slices"

	"recorder/diff"
	"recorder/diff/schema/impact"
	"recorder/snapshot"
)

// Input is everything that a verdict rests on.
type Input struct {
	// Cluster and ClusterUID name the cluster in the report.
	Cluster, ClusterUID string
	// Now is today's surface. It is empty when manifests are checked with no cluster.
	Now    snapshot.Surface
	Target Target
	// Defined are CRDs found among the manifests. They define the groups that nothing else does.
	Defined []*snapshot.Resource
	// Unused are manifests that lie beside a kustomization which does not name them.
	Unused   []snapshot.Manifest
	Evidence snapshot.Evidence
	// Trial is what the API server's own code made of CRDs, manifests and objects.
	Trial impact.Trial
	// Coverage is that of every source that the verdict depends on. With none, it is never ready.
	Coverage []snapshot.Coverage
	// Schemas holds those of Now and of Target.
	Schemas diff.Schemas
	Policy  Policy
}

// Assess applies every rule and gives the verdict.
func Assess(input Input) (Report, error) { return assess(input, rules) }

func assess(input Input, rules []rule) (Report, error) {
	x, err := newIndex(input)
	if err != nil {
		return Report{}, err
	}
	return applyRules(x, rules), nil
}

func applyRules(x *index, rules []rule) Report {
	var findings [][]Finding
	var gaps []snapshot.Coverage
	for _, rule := range rules {
		found := rule.find(x)
		findings, gaps = append(findings, found.findings), append(gaps, found.gaps...)
	}
	return newReport(x, result{findings: slices.Concat(findings...), gaps: gaps})
}

package readiness

import (
	"slices"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// Input is everything that a verdict rests on.
type Input struct {
	// Cluster names the cluster in the report.
	Cluster string
	// Now is today's surface. It is empty when manifests are checked with no cluster.
	Now    snapshot.Surface
	Target Target
	// Defined are CRDs found among the manifests. They define the groups that nothing else does.
	Defined  []*snapshot.Resource
	Evidence snapshot.Evidence
	// Coverage is that of every source that the verdict depends on.
	Coverage []snapshot.Coverage
	// Schemas holds those of Now and of Target.
	Schemas diff.Schemas
	Policy  Policy
}

// assessment is the state that the rules share.
type assessment struct {
	outlook
	*Input
	clients []*diff.Client
	objects objectIndex
	chart   chart
	// lastWrites is when each program last wrote each resource at a version that the target serves.
	lastWrites map[programOn]time.Time
	// calls are those that belong to an object or a release, and not to their client.
	calls map[callsOn][]Fact
	// notJudged counts manifests by the group that nothing defines.
	notJudged map[string]int
}

// Assess applies every rule and gives the verdict.
func Assess(input Input) (Report, error) {
	future := input.Target.Future(input.Now)
	future.Install(slices.DeleteFunc(slices.Clone(input.Defined), func(r *snapshot.Resource) bool {
		return future.Resources[r.ResourceID] != nil
	})...)
	a := &assessment{
		outlook:   newOutlook(input.Now, future, input.Evidence.Surfaces),
		Input:     &input,
		clients:   diff.Clients(&input.Evidence),
		calls:     map[callsOn][]Fact{},
		notJudged: map[string]int{},
	}
	a.objects, a.lastWrites = a.indexObjects(), a.indexWrites()
	a.chart = newChart(input.Target.Chart, a.clients)

	findings, err := a.definitionFindings()
	if err != nil {
		return Report{}, err
	}
	for _, rule := range []func() []Finding{
		a.clientCalls, // first, since it hands calls over to the findings on objects and releases
		a.objectWritten, a.noSuccessor, a.helmReleases, a.manifests, a.admissionRules,
		a.ownerReferences, a.storedVersions, a.managedFields, a.unattributedCalls, a.conversionWebhooks,
	} {
		findings = append(findings, rule()...)
	}
	return a.report(findings), nil
}

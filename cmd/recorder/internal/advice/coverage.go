package advice

import (
	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/usage/manifests"
)

// gapAdvice words the remedies that are the same whichever source has the gap.
var gapAdvice = map[snapshot.Remedy]string{
	snapshot.WidenScope:       "scan the whole cluster, or narrow the report with --namespace",
	readiness.NameRelease:     "name it with --release NAMESPACE/NAME",
	readiness.GiveValues:      "give --values those that you will upgrade with; `helm get values` prints today's",
	readiness.ReadContents:    "pass --live, or --skip contents",
	readiness.TryContents:     "mend what could not be read, or try the upgrade on a copy of the objects and pass --skip contents",
	readiness.CheckNamespace:  "check --namespace",
	readiness.CheckOwner:      "check --owner",
	readiness.CheckOwnerLabel: "check --owner-label",
	readiness.GiveCRDs:        "give that release's CRDs or chart with --crds",
	readiness.NewerCatalog:    "give that release's CRDs or chart with --crds instead, or use a newer recorder",
	readiness.NewerLifecycle:  "use a newer recorder, or --like with a cluster on that release",
	manifests.MendOrExclude:   "mend each, or leave it out with --exclude",
}

// Coverage returns the coverage with each remedy worded at the end of its detail.
func Coverage(sources []snapshot.Coverage) []snapshot.Coverage {
	worded := make([]snapshot.Coverage, len(sources))
	for i, coverage := range sources {
		if try := forCounters(coverage); try != "" {
			coverage.Detail += "; " + try
		} else if coverage.State == snapshot.Skipped {
			coverage.Detail = "skipped with --skip"
		} else if try := forGap(coverage.Source, coverage.Remedy); try != "" {
			coverage.Detail += "; " + try
		}
		coverage.Remedy = ""
		worded[i] = coverage
	}
	return worded
}

func forGap(source snapshot.Source, remedy snapshot.Remedy) string {
	skip := "--skip " + string(source)
	switch {
	case remedy == snapshot.ReadAgain && source == snapshot.SourceAudit:
		return "feed recent audit logs to `recorder ingest`, or pass " + skip
	case remedy == snapshot.ReadAgain && source == snapshot.SourceDiscovery:
		return "run `recorder snapshot`, or pass --live"
	case remedy == snapshot.ReadAgain:
		return "run `recorder snapshot`, or pass --live or " + skip
	case remedy == snapshot.GrantRights && source == snapshot.SourceHelm:
		return "grant the role from `recorder rbac --helm`, narrow with --namespace, or pass " + skip
	case remedy == snapshot.GrantRights:
		return "grant the role from `recorder rbac`, narrow with --namespace, or pass " + skip
	case auditGapAdvice[remedy] != "":
		return auditGapAdvice[remedy] + ", or pass " + skip
	case remedy == snapshot.MendUnread:
		return "mend what could not be read, or pass " + skip
	}
	return gapAdvice[remedy]
}

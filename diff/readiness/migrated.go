package readiness

import (
	"slices"
	"strings"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// generalTools call whatever their input says, so a newer build proves nothing.
var generalTools = []string{
	"kubectl", "kubectl.exe", "helm", "oc", "k9s", "kustomize", "kapp",
	"curl", "wget", "mozilla", "terraform", "hashicorp", "pulumi-kubernetes",
	"go-http-client", "python-requests", "python-urllib", "openapi-generator", "swagger-codegen", "okhttp", "axios", "node-fetch",
	"fabric8-kubernetes-client", "kubernetes java client", "",
}

func isGeneralTool(agent string) bool { return slices.Contains(generalTools, strings.ToLower(agent)) }

// migrated reports whether each of the builds has given way to a later one that calls the successor.
func migrated(up *upgrade, client *diff.Client, builds []snapshot.BuildCalls) bool {
	if isGeneralTool(client.Agent) {
		return false
	}
	active := map[snapshot.Build]snapshot.Period{}
	var movers []snapshot.Build
	for _, calls := range client.Calls {
		active[calls.Build] = active[calls.Build].Join(calls.Period)
		if up.succeeds(calls.API, builds[0].API) && calls.Outcomes != snapshot.Refused {
			movers = append(movers, calls.Build)
		}
	}
	// The last to start and the last to be heard stand for all, or many builds would take quadratic time.
	var youngest, latest snapshot.Period
	for _, mover := range movers {
		if active[mover].From.After(youngest.From) {
			youngest = active[mover]
		}
		if active[mover].To.After(latest.To) {
			latest = active[mover]
		}
	}
	return !slices.ContainsFunc(builds, func(old snapshot.BuildCalls) bool {
		return !tookOver(youngest, active[old.Build]) && !tookOver(latest, active[old.Build])
	})
}

// tookOver reports whether a build started later than another, which then fell silent. In a
// rolling update both run for a while; that counts once the silence is longer than the overlap.
func tookOver(later, earlier snapshot.Period) bool {
	const leastSilence = time.Hour
	overlap, silence := earlier.To.Sub(later.From), later.To.Sub(earlier.To)
	return later.From.After(earlier.From) && (overlap <= 0 || silence > max(overlap, leastSilence))
}

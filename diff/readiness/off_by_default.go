package readiness

import (
	"fmt"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// OffByDefault is the name of a rule.
const OffByDefault Rule = "off-by-default"

var offByDefaultRule = rule{OffByDefault, "A manifest uses an API version that clusters do not serve by default", findOffByDefault}

// findOffByDefault finds the files that pass only because, with no cluster to ask, every version is taken to be on.
func findOffByDefault(x *index) result {
	if x.Target.Like != nil && x.Target.Like.Release.Minor != 0 {
		return result{}
	}
	var findings []Finding
	ids := identities{}
	for _, manifest := range x.manifests {
		api := x.upgrade.apiOf(manifest.Type)
		if x.Now.Release.Minor != 0 || !x.upgrade.Future.Serves(api) || !x.upgrade.isOffByDefault(api) {
			continue
		}
		f := Finding{Rule: OffByDefault, Severity: Warning, API: manifest.APIVersion.String(), Resource: api.Resource}
		f.Message = "Off by default: applying these manifests fails on a cluster that has not switched it on."
		f.aboutManifest(manifest)
		ids.distinguish(&f)
		f.Evidence = []Fact{{Source: snapshot.SourceManifests, Detail: "apiVersion: " + f.API}}
		f.Steps = []Step{{Do: "Make sure that the cluster serves it: " + howToSwitchOn(f.API) + ".", Remedy: CompareWithSwitchedOn}}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

// isOffByDefault reports whether a built-in API must be switched on, and today's cluster does not show that it is.
func (up *upgrade) isOffByDefault(api snapshot.API) bool {
	entry, builtIn := lifecycle.Of(api)
	return builtIn && !entry.ByDefault && !up.Now.Serves(api)
}

func howToSwitchOn(apiVersion string) string {
	return fmt.Sprintf("the API server needs --runtime-config=%s=true, and the feature's gate", apiVersion)
}

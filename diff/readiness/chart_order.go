package readiness

import (
	"recorder/snapshot"
)

// ChartOrder is the name of a rule.
const ChartOrder Rule = "chart-order"

var chartOrderRule = rule{ChartOrder, "A chart holds an object at a version that only its own templates bring", findChartOrder}

// findChartOrder finds the objects that Helm cannot map, since it maps the whole new manifest before it applies any CRD.
func findChartOrder(x *index) result {
	var findings []Finding
	for _, upgrade := range x.releases.all {
		for _, manifest := range upgrade.manifests {
			api := x.upgrade.apiOf(manifest.Type)
			if !upgrade.templated[api.ResourceID()] || x.Now.Serves(api) || !x.upgrade.Future.Serves(api) {
				continue
			}
			f := Finding{Rule: ChartOrder, Severity: Blocker, API: manifest.APIVersion.String(), Resource: api.Resource}
			f.Message = `Not served until the chart's own CRD is in: the upgrade fails with "no matches for kind".`
			f.aboutManifest(manifest)
			f.Evidence = []Fact{{Source: snapshot.SourceManifests, Detail: "apiVersion: " + f.API}}
			f.Steps = []Step{{Do: "Upgrade the release twice: first without this object, or with it at a version that is served today."}}
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}

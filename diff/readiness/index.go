package readiness

import (
	"slices"

	"recorder/diff"
	"recorder/snapshot"
)

// index is the input, with all that more than one rule needs worked out beforehand.
// Nothing changes it once it is built.
type index struct {
	Input
	upgrade  *upgrade
	objects  objectIndex
	clients  []*diff.Client
	chart    chart
	releases chartUpgrades
	// manifests are those given, and the chart's own.
	manifests   []snapshot.Manifest
	writers     writers
	calls       attribution
	callers     callers
	definitions definitions
	contents    contentsIndex
}

func newIndex(input Input) (*index, error) {
	future := input.Target.Future(input.Now)
	future.Install(slices.DeleteFunc(slices.Clone(input.Defined), func(r *snapshot.Resource) bool {
		return future.Resources[r.ResourceID] != nil
	})...)
	releases := matchCharts(input.Target, input.Evidence.Scan.Releases)
	releases.deleteFrom(future, input.Target, input.Evidence.Scan.Lists)
	definitions, err := compareDefinitions(input.Now, future, input.Schemas)
	if err != nil {
		return nil, err
	}
	contents, err := newContentsIndex(&input, future)
	if err != nil {
		return nil, err
	}
	x := &index{Input: input, contents: contents, definitions: definitions, releases: releases}
	x.manifests = withChart(input.Evidence.Manifests, input.Target.Chart)
	x.upgrade = newUpgrade(input.Now, future, input.Evidence.Surfaces)
	x.upgrade.learnCatalog(input.Target)
	x.indexUse()
	return x, nil
}

// indexUse works out who uses what, once the upgrade is known.
func (x *index) indexUse() {
	x.objects = newObjectIndex(&x.Evidence.Scan, x.upgrade)
	offers := diff.OffersOf(&x.Evidence)
	x.clients = diff.Clients(&x.Evidence, offers)
	accounts := ownAccounts(x.Target.Operators, x.Evidence.Scan.Releases)
	x.chart = newChart(slices.Concat(x.Target.Chart, accounts), x.releases, x.Evidence.Scan.Releases, x.clients)
	log := newObjectLog(x.clients, x.objects, x.upgrade, x.chart, coverageOf(x.Coverage, snapshot.SourceAudit))
	x.writers = writers{objects: x.objects, chart: x.chart, log: log}
	x.calls = attributor{x.upgrade, x.writers, watchOf(&x.Evidence), x.Target, x.Evidence.Scan.Releases}.attribute(x.clients, offers)
	x.callers = newCallers(x, offers)
}

package app

import (
	"context"
	"maps"
	"slices"

	"recorder/diff/readiness"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage"
)

// focus fits a live look to what an upgrade to new CRDs can affect. It leaves the groups
// as they are for any other target, and wherever objects of other groups may matter too.
func (l *loaded) focus(ctx context.Context, q Question, sources Sources, options usage.Options) (usage.Options, error) {
	if l.Target.HasChart() {
		known, err := q.glance.helm()
		if err != nil {
			return options, err
		}
		options.Known = known
		// What Helm does to a CRD depends on its marks and on all its objects, which no look at one namespace shows.
		if showsEveryRelease(known) && l.Target.UpgradesOneOf(snapshot.NewScan(known).Releases) {
			options.Namespaces = nil
		}
	}
	onlyCRDs := l.Target.IsOperatorsAlone() && len(l.Target.Operators) == 0 && len(l.via) == 0
	// An owner's name is checked against every label that the cluster has.
	if !onlyCRDs || sources.wholeTimeline || len(q.Policy.Owners) > 0 {
		return options, nil
	}
	served, err := q.glance.surface()
	if err != nil || mayOrphanReferences(ctx, sources.Live, served, l.Target) {
		return options, err
	}
	groups := l.Target.Groups(snapshot.NewScan(options.Known).Releases)
	// Their manifests are judged by the CRDs that are installed.
	for _, manifest := range slices.Concat(l.Target.Chart, l.Evidence.Manifests) {
		if l.material.Manifests.HasGroup(manifest.APIVersion.Group) {
			groups[manifest.APIVersion.Group] = true
		}
	}
	options.Groups = slices.Sorted(maps.Keys(groups))
	return options, nil
}

// mayOrphanReferences reports whether a kind that has objects loses a version. An object of any group may name one as its owner.
func mayOrphanReferences(ctx context.Context, live *cluster.Client, served snapshot.Surface, target readiness.Target) bool {
	return slices.ContainsFunc(target.CRDs, func(next *snapshot.Resource) bool {
		goes := func(version string) bool { return !next.Version(version).Served }
		id := next.ResourceID
		return slices.ContainsFunc(served.Resources[id].Served(), goes) && !live.IsEmpty(ctx, id.At(served.OfferedFirst(id)))
	})
}

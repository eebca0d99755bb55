package readiness

import (
	"cmp"
	"fmt"
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

// SourceCatalog is the source of what is known of an operator's releases.
const SourceCatalog snapshot.Source = "catalog"

// The remedies of the catalog's gaps.
const (
	// GiveCRDs is for schemas that only the target's own CRDs can show.
	GiveCRDs snapshot.Remedy = "give-crds"
	// NewerCatalog is for a release that is newer than the catalog.
	NewerCatalog snapshot.Remedy = "newer-catalog"
)

// names reports whether a release of the operator is part of the target.
func (t Target) names(operator *catalog.Operator) bool {
	return slices.ContainsFunc(t.Operators, func(target catalog.Target) bool { return target.Operator.Name == operator.Name })
}

// learnCatalog adds the versions that operators drop. Those of an operator in the target are
// judged by the target. Of any other operator, they are at risk from a later release.
func (up *upgrade) learnCatalog(target Target) {
	up.drops, up.DroppedLater = map[snapshot.API]catalog.Drop{}, map[snapshot.API]bool{}
	up.operators = target.Operators
	ever := snapshot.NewSurface()
	for _, operator := range catalog.Operators() {
		for _, channel := range up.possibleChannels(operator) {
			for _, drop := range channel.Drops() {
				if known, found := up.drops[drop.API()]; !found || known.Release.After(drop.Release) {
					up.drops[drop.API()] = drop
					// Where the target has passed a drop and still serves the version, the drop is another channel's.
					up.DroppedLater[drop.API()] = !target.names(operator) || up.passes(drop) && up.Future.Serves(drop.API())
				}
			}
		}
		for _, kind := range operator.Kinds {
			resource := kind.Resource(operator.Newest())
			key := groupKind{kind.Group, kind.Kind}
			up.kinds[key] = cmp.Or(up.kinds[key], resource)
			if target.names(operator) {
				ever.Resources[kind.ResourceID] = resource
			}
		}
	}
	// A kind that the target's release lacks is then known to be gone, and not merely undefined.
	up.Past = append(slices.Clip(up.Past), ever)
}

// possibleChannels returns the channel whose CRDs are there, or all if nothing shows which it is.
func (up *upgrade) possibleChannels(operator *catalog.Operator) []*catalog.Operator {
	channels := operator.Channels()
	if len(channels) == 1 {
		return channels
	}
	installed := operator.On(up.Now, nil)
	if len(installed.Resources) == 0 {
		return channels
	}
	return []*catalog.Operator{installed.Operator}
}

// explainDrop names the operator's release in a finding on a version that it drops, and the version to move to.
func (up *upgrade) explainDrop(f *Finding, api snapshot.API, consequence string) {
	drop, dropped := up.drops[api]
	if !dropped {
		return
	}
	release := drop.Operator.Name + " " + drop.Release.String()
	if drop.Operator != drop.Operator.Channels()[0] {
		release += fmt.Sprintf(" (%s CRDs)", drop.Operator.Channel)
	}
	successor := snapshot.API{Group: drop.Successor.Group, Version: drop.Successor.Version, Resource: api.Resource}
	if f.Severity == Blocker {
		if up.DroppedLater[api] || !up.ServedToday(api) || !up.passes(drop) {
			return
		}
		f.Message = fmt.Sprintf("Dropped in %s: %s.", release, consequence)
		if f.Replacement == "" && up.Future.Serves(successor) {
			f.Replacement, f.ReplacementPending = drop.Successor.String(), !up.ServedToday(successor)
		}
		return
	}
	if !up.DroppedLater[api] { // it is deprecated in the target's release
		f.Message = fmt.Sprintf("Deprecated, and still served until it is dropped in %s.", release)
		return
	}
	f.Message = fmt.Sprintf("Dropped in %s; from that release on, %s.", release, consequence)
	f.Replacement, f.ReplacementPending = "", false
	if drop.Successor.Version == "" {
		return
	}
	f.Message += fmt.Sprintf(" %s is served from %s.", drop.Successor, drop.SuccessorSince)
	if up.Future.Serves(successor) || up.Future.Resources[api.ResourceID()] == nil {
		f.Replacement, f.ReplacementPending = drop.Successor.String(), !up.ServedToday(successor)
	}
}

// passes tells a version that the target's release has dropped from one that it has yet to bring.
func (up *upgrade) passes(drop catalog.Drop) bool {
	return slices.ContainsFunc(up.operators, func(target catalog.Target) bool {
		return target.Operator.Name == drop.Operator.Name && !drop.Release.After(target.Release)
	})
}

// ownReleases returns the Helm releases that install the operators.
func ownReleases(operators []catalog.Target, releases []snapshot.HelmRelease) []snapshot.HelmRelease {
	return slices.DeleteFunc(slices.Clone(releases), func(release snapshot.HelmRelease) bool {
		return !slices.ContainsFunc(operators, func(t catalog.Target) bool { return slices.Contains(t.Operator.Charts, release.Chart) })
	})
}

// ownAccounts returns the service accounts of the Helm releases that install the target's operators.
// The upgrade replaces the programs behind them, as a chart given whole would show.
func ownAccounts(operators []catalog.Target, releases []snapshot.HelmRelease) []snapshot.Manifest {
	var accounts []snapshot.Manifest
	for _, release := range ownReleases(operators, releases) {
		for _, manifest := range release.Manifests {
			if manifest.Kind == "ServiceAccount" {
				manifest.Namespace = cmp.Or(manifest.Namespace, release.Namespace)
				accounts = append(accounts, manifest)
			}
		}
	}
	return accounts
}

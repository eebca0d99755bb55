package catalog

import (
	"slices"

	"recorder/snapshot"
)

// Basis is what an operator's release was told from.
type Basis string

// The bases, best first.
const (
	// ByLabel is a label or annotation on the CRDs.
	ByLabel Basis = "label"
	// ByHelm is the appVersion of a Helm release.
	ByHelm Basis = "helm"
	// ByCRDs is the CRDs' versions and schemas, which several releases may share.
	ByCRDs Basis = "crds"
	// Unmatched is for CRDs that fit no release in the catalog.
	Unmatched Basis = "unmatched"
)

// Installation is an operator whose CRDs are on a surface.
type Installation struct {
	// Operator is the channel that fits best.
	Operator  *Operator
	Resources []*snapshot.Resource
	Basis     Basis
	// The operator's release lies between Oldest and Newest. Both are zero if it is Unmatched.
	Oldest, Newest Release
	// Version is the release as the label or Helm spells it, if that is the basis.
	Version string
	// Disputed is what Helm says the release is, where the CRDs are those of another.
	Disputed string
}

// Release says the operator's release as exactly as it is known: "v1.16.2", "1.16", "1.15 to 1.16", or nothing.
func (i Installation) Release() string {
	switch {
	case i.Basis != ByCRDs:
		return i.Version
	case i.Oldest == i.Newest:
		return i.Oldest.String()
	}
	return i.Oldest.String() + " to " + i.Newest.String()
}

// Installed finds the operators that have a CRD on the surface, in order of name. The Helm releases may be nil.
func Installed(surface snapshot.Surface, helm []snapshot.HelmRelease) []Installation {
	var all []Installation
	for _, operator := range Operators() {
		if found := operator.On(surface, helm); len(found.Resources) > 0 {
			all = append(all, found)
		}
	}
	return all
}

// On tells which channel and release of the operator a surface has. Without any
// of its CRDs, the result is Unmatched, and names the channel that serves the most.
func (o *Operator) On(surface snapshot.Surface, helm []snapshot.HelmRelease) Installation {
	channels := o.Channels()
	found := Installation{Operator: channels[0], Basis: Unmatched}
	for _, kind := range channels[0].Kinds {
		if resource := surface.Resources[kind.ResourceID]; resource != nil {
			found.Resources = append(found.Resources, resource)
		}
	}
	if len(found.Resources) == 0 {
		return found
	}
	var best fit
	for _, channel := range channels {
		if fit := channel.fit(found.Resources); fit.betterThan(best) {
			best, found.Operator = fit, channel
		}
	}
	if len(best.byVersions) == 0 {
		return found
	}
	found.Basis, found.Oldest, found.Newest = ByCRDs, best.bySchemas[0], best.bySchemas[len(best.bySchemas)-1]
	for _, claim := range found.claims(best, helm) {
		release, err := ParseRelease(claim.version)
		if err == nil && found.Operator.isAmong(release, claim.possible) {
			found.Basis, found.Version, found.Oldest, found.Newest = claim.basis, claim.version, release, release
			break
		}
	}
	for _, release := range helm {
		claimed, err := ParseRelease(release.AppVersion)
		if err == nil && slices.Contains(o.Charts, release.Chart) && (claimed.After(found.Newest) || found.Oldest.After(claimed)) {
			found.Disputed = release.AppVersion
		}
	}
	return found
}

// claim is a statement of the operator's release. It is believed only if it names a possible one,
// since a label may hold a chart's version, and Helm never upgrades the CRDs in a chart's crds folder.
type claim struct {
	basis    Basis
	version  string
	possible []Release
}

func (i Installation) claims(fit fit, helm []snapshot.HelmRelease) []claim {
	var claims []claim
	for _, resource := range i.Resources {
		if resource.CRD != nil && resource.CRD.Release != "" && !i.isLeftover(resource) {
			claims = append(claims, claim{ByLabel, resource.CRD.Release, fit.byVersions})
		}
	}
	for _, release := range helm {
		if slices.Contains(i.Operator.Charts, release.Chart) {
			claims = append(claims, claim{ByHelm, release.AppVersion, fit.bySchemas})
		}
	}
	return claims
}

// isLeftover reports whether another CRD's label names a release that no longer has this one.
func (i Installation) isLeftover(resource *snapshot.Resource) bool {
	kind := i.Operator.Kind(resource.ResourceID)
	if kind == nil || !kind.retiredBy(i.Operator.Newest()) {
		return kind == nil
	}
	return slices.ContainsFunc(i.Resources, func(other *snapshot.Resource) bool {
		release, labelled := labelOf(other)
		return labelled && kind.retiredBy(release)
	})
}

func labelOf(resource *snapshot.Resource) (Release, bool) {
	if resource.CRD == nil {
		return Release{}, false
	}
	release, err := ParseRelease(resource.CRD.Release)
	return release, err == nil
}

// isAmong takes a release that comes soon after the catalog's newest for that one.
func (o *Operator) isAmong(release Release, possible []Release) bool {
	if newest := o.Newest(); release.After(newest) && release.Major <= newest.Major+1 {
		release = newest
	}
	return slices.Contains(possible, release)
}

// Narrowing lists, oldest first, the later releases that stop serving or listing a version of an installed CRD.
// It is empty for CRDs that are Unmatched.
func (i Installation) Narrowing() []Target {
	var targets []Target
	all := i.Operator.Targets()
	for at := 1; at < len(all) && i.Basis != Unmatched; at++ {
		narrows := func(resource *snapshot.Resource) bool {
			kind := i.Operator.Kind(resource.ResourceID)
			return kind != nil && kind.At(all[at].Release).narrows(kind.At(all[at-1].Release))
		}
		if all[at].Release.After(i.Oldest) && slices.ContainsFunc(i.Resources, narrows) {
			targets = append(targets, all[at])
		}
	}
	return targets
}

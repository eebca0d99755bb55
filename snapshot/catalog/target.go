package catalog

import (
	"fmt"
	"slices"
	"strings"

	"recorder/snapshot"
)

// Target is a release of an operator to upgrade to.
type Target struct {
	Operator *Operator
	// Release may be newer than the catalog. The newest known one then stands in for it.
	Release Release
	// Patch is the patch release that was asked for, such as 1.16.2, if any.
	Patch string
}

// ParseTarget reads "cert-manager=1.16", "cert-manager=v1.16.2" or "cert-manager=latest".
func ParseTarget(text string) (Target, error) {
	name, version, _ := strings.Cut(text, "=")
	operator, err := Find(name)
	if err != nil {
		return Target{}, err
	}
	switch version {
	case "":
		return Target{}, fmt.Errorf("%q names no release; write it like %s=%s", text, operator.Name, operator.Newest())
	case "latest":
		return Target{Operator: operator, Release: operator.Newest()}, nil
	}
	release, err := ParseRelease(version)
	if err != nil {
		return Target{}, err
	}
	target := Target{Operator: operator, Release: release, Patch: patchRelease(version)}
	if operator.Tag(target.Known()) == "" {
		return Target{}, &UnknownReleaseError{Operator: operator, Release: release}
	}
	return target, nil
}

// IsNewer reports whether the release came after those that the catalog was made from.
func (t Target) IsNewer() bool {
	return t.Release != t.Known() || patchOf(t.Patch) > patchOf(t.Operator.Tag(t.Release))
}

// Targets lists a target for each known release, oldest first.
func (o *Operator) Targets() []Target {
	var targets []Target
	for _, release := range o.Releases() {
		targets = append(targets, Target{Operator: o, Release: release})
	}
	return targets
}

func (t Target) String() string { return t.Operator.Name + " " + t.Release.String() }

// Known is the release whose facts are used: the one asked for, or else the catalog's newest.
func (t Target) Known() Release {
	if newest := t.Operator.Newest(); t.Release.After(newest) {
		return newest
	}
	return t.Release
}

// Install gives a surface the release's CRDs, of the channel that it has, and takes away the kinds that
// the upgrade retires: their CRDs may linger, but nothing acts on their objects any more.
func (t Target) Install(surface snapshot.Surface) {
	installed, release := t.Operator.On(surface, nil), t.Known()
	groups := map[string]bool{}
	for _, kind := range installed.Operator.Kinds {
		groups[kind.Group] = true
		switch {
		case kind.At(release).Defined():
			next := kind.Resource(release)
			next.CRD.Release = installed.Operator.Tag(release)
			if current := surface.Resources[kind.ResourceID]; current != nil {
				next.Singular, next.ShortNames, next.Verbs = current.Singular, current.ShortNames, current.Verbs
			}
			surface.Resources[kind.ResourceID] = next
		case !kind.retiredBy(installed.Oldest): // one that was retired earlier is not this upgrade's doing
			delete(surface.Resources, kind.ResourceID)
		}
	}
	surface.Regroup(groups)
}

// Doubt is a kind whose objects may not suit the target's schemas.
type Doubt struct {
	snapshot.ResourceID
	Kind string
	// WorseIn is set to the target's patch release if the doubt is about that alone.
	WorseIn string
	// Breaks is the first release on the way whose schema breaks. It is zero if
	// the way is not known: the CRD fits no release, or the target is an older one.
	Breaks Release
}

// Doubts lists the kinds on a surface that only the target's own CRDs can clear.
func (t Target) Doubts(surface snapshot.Surface) []Doubt {
	installed, to := t.Operator.On(surface, nil), t.Known()
	var doubts []Doubt
	for _, resource := range installed.Resources {
		kind := installed.Operator.Kind(resource.ResourceID)
		if kind == nil || !kind.At(to).Defined() || kind.fingerprintAt(to) == FingerprintOf(resource) {
			continue
		}
		from, known := installed.schemasOf(resource, kind)
		if !known || from.After(to) {
			doubts = append(doubts, Doubt{ResourceID: kind.ResourceID, Kind: kind.Kind})
		} else if release, breaks := kind.breaksBetween(from, to); breaks {
			doubts = append(doubts, Doubt{ResourceID: kind.ResourceID, Kind: kind.Kind, Breaks: release})
		}
	}
	for _, kind := range installed.Operator.Kinds {
		doubted := slices.ContainsFunc(doubts, func(doubt Doubt) bool { return doubt.ResourceID == kind.ResourceID })
		if !doubted && slices.Contains(kind.WorseIn, t.Patch) {
			doubts = append(doubts, Doubt{ResourceID: kind.ResourceID, Kind: kind.Kind, WorseIn: t.Patch})
		}
	}
	return doubts
}

// schemasOf returns a release after which come all changes that the CRD has yet to get.
func (i Installation) schemasOf(resource *snapshot.Resource, kind *Kind) (Release, bool) {
	if release, known := kind.lastWith(FingerprintOf(resource)); known {
		return release, true
	}
	if i.Basis == Unmatched || !FormOf(resource).Equal(kind.At(i.Oldest)) {
		return Release{}, false
	}
	if label, _ := labelOf(resource); i.Basis == ByLabel && label != i.Oldest { // it was not installed with the others
		return Release{}, false
	}
	// The label of the very tag that was read vouches for a CRD that a chart has altered.
	if i.Basis == ByLabel && patchOf(resource.CRD.Release) == patchOf(i.Operator.Tag(i.Oldest)) {
		return i.Oldest, true
	}
	// Another patch release may lack a change that the catalog has under the same minor one.
	releases := i.Operator.Releases()
	if at := slices.Index(releases, i.Oldest); at > 0 {
		return releases[at-1], true
	}
	return Release{}, false
}

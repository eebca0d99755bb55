package catalog

import (
	"cmp"
	"slices"

	"recorder/snapshot"
)

// fit is how well a channel explains some CRDs.
type fit struct {
	// byVersions are the releases whose versions agree with the most CRDs, oldest first.
	// It is empty if no release agrees with any.
	byVersions []Release
	// bySchemas are those among them whose fingerprints agree with the most.
	bySchemas []Release
	// versions and schemas count the CRDs that agree.
	versions, schemas int
}

// betterThan lets the earlier channel keep a tie.
func (f fit) betterThan(other fit) bool {
	return cmp.Or(cmp.Compare(f.versions, other.versions), cmp.Compare(f.schemas, other.schemas)) > 0
}

// sighting is a CRD on a surface, with the kind that it is of.
type sighting struct {
	kind        *Kind
	resource    *snapshot.Resource
	form        Form
	fingerprint string
}

// fit asks nothing of the CRDs that are absent, since many are optional. Nor does
// a CRD speak against a release that has retired it, since upgrades leave those behind.
func (o *Operator) fit(resources []*snapshot.Resource) fit {
	var seen []sighting
	for _, resource := range resources {
		if kind := o.Kind(resource.ResourceID); kind != nil {
			seen = append(seen, sighting{kind, resource, FormOf(resource), FingerprintOf(resource)})
		}
	}
	releases := slices.DeleteFunc(o.Releases(), func(release Release) bool {
		return !slices.ContainsFunc(seen, func(s sighting) bool { return s.hasVersionsOf(release) })
	})
	var f fit
	f.byVersions, f.versions = mostAgreeing(releases, seen, func(s sighting, release Release) bool {
		return s.hasVersionsOf(release) || s.kind.retiredBy(release)
	})
	f.bySchemas, f.schemas = mostAgreeing(f.byVersions, seen, func(s sighting, release Release) bool {
		_, known := s.kind.lastWith(s.fingerprint)
		return known && (s.kind.fingerprintAt(release) == s.fingerprint || s.kind.retiredBy(release))
	})
	return f
}

func (s sighting) hasVersionsOf(release Release) bool {
	form := s.kind.At(release)
	if s.resource.CRD == nil { // discovery shows the served versions alone
		return slices.Equal(s.form.Served, form.Served)
	}
	return s.form.Equal(form)
}

// mostAgreeing returns the releases that agree with the most CRDs, and with how many.
func mostAgreeing(releases []Release, seen []sighting, agrees func(sighting, Release) bool) ([]Release, int) {
	var best []Release
	most := 0
	for _, release := range releases {
		count := 0
		for _, s := range seen {
			if agrees(s, release) {
				count++
			}
		}
		if count > most {
			best, most = nil, count
		}
		if count == most {
			best = append(best, release)
		}
	}
	return best, most
}

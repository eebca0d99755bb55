package catalog

import (
	"fmt"
	"slices"

	"recorder/snapshot"
)

// Kind is the history of one CRD. Each entry of its two lists holds until the next.
type Kind struct {
	snapshot.ResourceID
	Kind       string   `json:"kind"`
	Namespaced bool     `json:"namespaced,omitempty"`
	Forms      []Form   `json:"forms"`
	Schemas    []Schema `json:"schemas"`
	// WorseIn lists the patch releases, such as 1.2.0, for which the newest patch of their minor release
	// cannot stand: they lack a version that it has, or break a schema that it does not.
	WorseIn []string `json:"worseIn,omitempty"`
}

// Form is a CRD's versions, most stable first. A release that lacks the CRD has a form with no versions.
type Form struct {
	Since      Release  `json:"since"`
	Served     []string `json:"served,omitempty"`
	Unserved   []string `json:"unserved,omitempty"`
	Storage    string   `json:"storage,omitempty"`
	Deprecated []string `json:"deprecated,omitempty"`
}

// Schema marks a release in which a CRD's schemas changed.
type Schema struct {
	Since Release `json:"since"`
	// Fingerprint is the FingerprintOf the CRD.
	Fingerprint string `json:"fingerprint"`
	// Breaking is set if an object that suited the release before may be refused, or lose a field.
	Breaking bool `json:"breaking,omitempty"`
}

// FormOf describes a resource's versions.
func FormOf(resource *snapshot.Resource) Form {
	form := Form{Storage: resource.Storage()}
	for _, version := range resource.Versions {
		if version.Served {
			form.Served = append(form.Served, version.Name)
		} else {
			form.Unserved = append(form.Unserved, version.Name)
		}
		if version.Deprecated {
			form.Deprecated = append(form.Deprecated, version.Name)
		}
	}
	return form
}

// FingerprintOf is a short hash of a CRD's schemas. It tells apart releases that have the same versions.
func FingerprintOf(resource *snapshot.Resource) string {
	const length = 10
	var text []byte
	for _, version := range resource.Versions {
		text = fmt.Appendln(text, version.Name, version.Schema, version.Subresources)
	}
	return string(snapshot.DigestOf(text)[:length])
}

// Defined reports whether the release has the CRD at all.
func (f Form) Defined() bool { return f.Storage != "" }

// Equal compares the versions, whatever the release.
func (f Form) Equal(other Form) bool {
	return f.Storage == other.Storage && slices.Equal(f.Served, other.Served) &&
		slices.Equal(f.Unserved, other.Unserved) && slices.Equal(f.Deprecated, other.Deprecated)
}

// narrows reports whether a version that the earlier form served or listed no longer is.
func (f Form) narrows(earlier Form) bool {
	unserved := func(version string) bool { return !slices.Contains(f.Served, version) }
	unlisted := func(version string) bool { return unserved(version) && !slices.Contains(f.Unserved, version) }
	return slices.ContainsFunc(earlier.Served, unserved) || slices.ContainsFunc(earlier.Unserved, unlisted)
}

// At returns the kind's form in a release.
func (k *Kind) At(release Release) Form {
	for _, form := range slices.Backward(k.Forms) {
		if !form.Since.After(release) {
			return form
		}
	}
	return Form{}
}

// retiredBy reports whether a release before this one had the CRD, and this one does not.
func (k *Kind) retiredBy(release Release) bool {
	return !k.At(release).Defined() && release.After(k.Forms[0].Since)
}

func (k *Kind) fingerprintAt(release Release) string {
	for _, schema := range slices.Backward(k.Schemas) {
		if !schema.Since.After(release) {
			return schema.Fingerprint
		}
	}
	return ""
}

// lastWith returns the last release in which the schemas came to have the fingerprint.
func (k *Kind) lastWith(fingerprint string) (Release, bool) {
	for _, schema := range slices.Backward(k.Schemas) {
		if schema.Fingerprint == fingerprint {
			return schema.Since, true
		}
	}
	return Release{}, false
}

// breaksBetween returns the first release after from, and up to to, whose schemas break.
func (k *Kind) breaksBetween(from, to Release) (Release, bool) {
	for _, schema := range k.Schemas {
		if schema.Breaking && schema.Since.After(from) && !schema.Since.After(to) {
			return schema.Since, true
		}
	}
	return Release{}, false
}

// Resource describes the CRD of a release by its names and versions. It has no versions if the release lacks it.
func (k *Kind) Resource(release Release) *snapshot.Resource {
	form := k.At(release)
	resource := &snapshot.Resource{
		ResourceID: k.ResourceID,
		Kind:       k.Kind,
		Namespaced: k.Namespaced,
		CRD:        &snapshot.CRD{VersionsOnly: true},
	}
	for _, name := range slices.SortedFunc(slices.Values(slices.Concat(form.Served, form.Unserved)), snapshot.CompareVersions) {
		resource.Versions = append(resource.Versions, snapshot.Version{
			Name:       name,
			Served:     slices.Contains(form.Served, name),
			Storage:    name == form.Storage,
			Deprecated: slices.Contains(form.Deprecated, name),
		})
	}
	return resource
}

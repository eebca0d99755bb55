package catalog

import (
	"slices"

	"recorder/snapshot"
)

// Operator is one entry of the catalog. Entries are shared, and must not be changed.
type Operator struct {
	Name string `json:"name"`
	// Channel is set where the makers publish several sets of CRDs. Each set has an entry of its own.
	Channel string `json:"channel,omitempty"`
	// Source is the makers' repository, and Credit and License say whose work it is.
	Source  string `json:"source"`
	Credit  string `json:"credit"`
	License string `json:"license"`
	// Charts name the Helm charts whose appVersion is the operator's release.
	Charts []string `json:"charts,omitempty"`
	// Tags are oldest first, one for each minor release.
	Tags  []Tag  `json:"tags"`
	Kinds []Kind `json:"kinds"`
}

// Tag names the patch release that stands for a minor one.
type Tag struct {
	Release Release `json:"release"`
	Name    string  `json:"tag"`
}

// Releases lists the known releases, oldest first.
func (o *Operator) Releases() []Release {
	releases := make([]Release, len(o.Tags))
	for i, tag := range o.Tags {
		releases[i] = tag.Release
	}
	return releases
}

// Newest is the last release that the catalog knows.
func (o *Operator) Newest() Release { return o.Tags[len(o.Tags)-1].Release }

// Tag names the tag that a release was read from, or is empty for a release that is not known.
func (o *Operator) Tag(release Release) string {
	at := slices.IndexFunc(o.Tags, func(tag Tag) bool { return tag.Release == release })
	if at < 0 {
		return ""
	}
	return o.Tags[at].Name
}

// Kind returns the kind that some release defines under that name, or nil.
func (o *Operator) Kind(id snapshot.ResourceID) *Kind {
	at := slices.IndexFunc(o.Kinds, func(kind Kind) bool { return kind.ResourceID == id })
	if at < 0 {
		return nil
	}
	return &o.Kinds[at]
}

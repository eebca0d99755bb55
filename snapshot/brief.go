package snapshot

import "slices"

// Brief returns the record without its named objects and releases, which are most of its size.
func (r Record) Brief() Record {
	r.Parts = slices.Clone(r.Parts)
	for i := range r.Parts {
		part := &r.Parts[i]
		part.Releases = nil
		part.Lists = slices.Clone(part.Lists)
		for j := range part.Lists {
			part.Lists[j].Objects = nil
		}
	}
	return r
}

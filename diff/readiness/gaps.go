package readiness

import (
	"cmp"
	"fmt"
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// orNothingRead makes a gap of the lack of any coverage, since finding nothing then means nothing.
func orNothingRead(coverage []snapshot.Coverage) []snapshot.Coverage {
	if len(coverage) > 0 {
		return coverage
	}
	return []snapshot.Coverage{{Source: snapshot.SourceDiscovery, State: snapshot.Missing, Detail: "no source was read"}}
}

// coverageOf returns the zero Coverage for a source that is not there.
func coverageOf(all []snapshot.Coverage, source snapshot.Source) snapshot.Coverage {
	for _, coverage := range all {
		if coverage.Source == source {
			return coverage
		}
	}
	return snapshot.Coverage{}
}

func compareGaps(a, b snapshot.Coverage) int {
	return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Detail, b.Detail), slices.Compare(a.Unread, b.Unread))
}

// gaps says what is not known of the target itself.
func (t Target) gaps(now snapshot.Surface) []snapshot.Coverage {
	var gaps []snapshot.Coverage
	if t.Release > lifecycle.Newest && (t.Like == nil || t.Like.Release.Minor != t.Release) {
		gaps = append(gaps, snapshot.Coverage{
			Source: "lifecycle", State: snapshot.Partial, Remedy: NewerLifecycle,
			Detail: fmt.Sprintf("this recorder knows Kubernetes up to %s, and only plans beyond", lifecycle.Newest),
		})
	}
	if t.Like == nil {
		return gaps
	}
	unknown := snapshot.Coverage{
		Source: "like", State: snapshot.Partial, Unread: slices.Clone(t.LikeUnread),
		Detail: "record " + t.LikeName + " again, with every API up and the right to list CRDs",
	}
	// Discovery alone cannot tell a version that is dropped from one that is switched off.
	for _, resource := range now.Sorted() {
		if other := t.Like.Resources[resource.ResourceID]; resource.CRD != nil && other != nil && other.CRD == nil {
			unknown.Unread = append(unknown.Unread, resource.String()+": its CRD was not read there")
		}
	}
	if len(unknown.Unread) > 0 {
		gaps = append(gaps, unknown)
	}
	return gaps
}

package readiness

import (
	"fmt"
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

// catalogCoverage says, for each operator in the target, what the catalog can vouch for.
func catalogCoverage(x *index) []snapshot.Coverage {
	var all []snapshot.Coverage
	for _, target := range x.Target.Operators {
		channel := target.Operator.On(x.Now, nil).Operator
		coverage := snapshot.Coverage{
			Source: SourceCatalog, State: snapshot.Complete,
			Detail: fmt.Sprintf("%s, by the versions in %s", target, channel.Tag(target.Known())),
		}
		if channel.Channel != "" {
			coverage.Detail += fmt.Sprintf(" (%s CRDs)", channel.Channel)
		}
		for _, doubt := range doubtsInUse(x, target) {
			coverage.Unread = append(coverage.Unread, describeDoubt(doubt))
		}
		switch {
		case target.IsNewer():
			coverage.State, coverage.Remedy = snapshot.Partial, NewerCatalog
			coverage.Detail += "; the release asked for is newer than this recorder knows"
		case len(coverage.Unread) > 0:
			coverage.State, coverage.Remedy = snapshot.Partial, GiveCRDs
			coverage.Detail += fmt.Sprintf("; the new schemas of %s in use may refuse objects or lose fields",
				snapshot.Count(len(coverage.Unread), "kind"))
		}
		all = append(all, coverage)
	}
	return all
}

func describeDoubt(doubt catalog.Doubt) string {
	switch {
	case doubt.WorseIn != "":
		return fmt.Sprintf("%s: %s may lack a version or break a schema, unlike the newest patch", doubt.ResourceID, doubt.WorseIn)
	case doubt.Breaks == catalog.Release{}:
		return doubt.String() + ": the catalog knows no way from the installed schema to that release"
	}
	return fmt.Sprintf("%s: its schema has a breaking change in %s", doubt.ResourceID, doubt.Breaks)
}

// doubtsInUse leaves out the kinds that nothing uses, and those whose real CRD the target has too.
func doubtsInUse(x *index, target catalog.Target) []catalog.Doubt {
	return slices.DeleteFunc(target.Doubts(x.Now), func(doubt catalog.Doubt) bool {
		given := slices.ContainsFunc(x.Target.CRDs, func(crd *snapshot.Resource) bool { return crd.ResourceID == doubt.ResourceID })
		return given || !inUse(&x.Input, doubt)
	})
}

// inUse reports whether a doubtful kind has objects or manifests. One that could not be listed may have objects.
func inUse(x *Input, doubt catalog.Doubt) bool {
	isOfKind := func(m snapshot.Manifest) bool { return m.Kind == doubt.Kind && m.APIVersion.Group == doubt.Group }
	hasObjects := func(list snapshot.ObjectList) bool {
		return list.ResourceID == doubt.ResourceID && (list.Count > 0 || list.Problem != "")
	}
	holdsKind := func(release snapshot.HelmRelease) bool { return slices.ContainsFunc(release.Manifests, isOfKind) }
	scan := &x.Evidence.Scan
	return slices.ContainsFunc(scan.Lists, hasObjects) || slices.ContainsFunc(scan.Releases, holdsKind) ||
		slices.ContainsFunc(x.Evidence.Manifests, isOfKind)
}

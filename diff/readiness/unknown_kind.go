package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// UnknownKind is the name of a rule.
const UnknownKind Rule = "unknown-kind"

var unknownKindRule = rule{UnknownKind, "A manifest has a kind that the cluster will not know", findUnknownKind}

// findUnknownKind blocks a kind that its built-in group lacks. A kind of any other group
// only warns, since whoever applies the manifests may install its CRD first.
func findUnknownKind(x *index) result {
	clusterGiven := x.Now.Release.Minor != 0 || x.Target.Like != nil && x.Target.Like.Release.Minor != 0
	var findings []Finding
	ids := identities{}
	for _, manifest := range x.manifests {
		gv := manifest.APIVersion
		f := Finding{Rule: UnknownKind, API: gv.String()}
		switch {
		case x.upgrade.lacksBuiltIn(manifest):
			f.Severity, f.Message = Blocker, fmt.Sprintf("%s has no kind %s: applying these manifests fails.", gv, manifest.Kind)
			f.Steps = []Step{x.upgrade.correction(manifest.Type)}
		case clusterGiven && !lifecycle.HasGroup(gv.Group) && x.upgrade.knowsNothingOf(manifest):
			f.Severity = Warning
			f.Message = fmt.Sprintf("The cluster does not serve %s, and no CRD given defines it: these manifests were not judged.",
				manifest.Kind)
			f.Steps = []Step{{Do: "Install its CRD before them, and give it among the manifests; or take them out."}}
		default:
			continue
		}
		f.aboutManifest(manifest)
		ids.distinguish(&f)
		f.Evidence = []Fact{{Source: snapshot.SourceManifests, Detail: fmt.Sprintf("apiVersion: %s, kind: %s", gv, manifest.Kind)}}
		findings = append(findings, f)
	}
	return result{findings: findings}
}

// knowsNothingOf reports whether no surface has the kind of a named object, though each could be read for its version.
// What has no name is the settings of some tool.
func (up *upgrade) knowsNothingOf(manifest snapshot.Manifest) bool {
	gv := manifest.APIVersion
	unread := slices.Contains(up.Now.Groups[gv.Group].Unavailable, gv.Version) ||
		slices.Contains(up.Future.Groups[gv.Group].Unavailable, gv.Version)
	return manifest.Name != "" && !unread && up.resourceOf(manifest.Type) == nil
}

// subresourceKinds are sent to a part of another object, so they have no resource of their own.
var subresourceKinds = []groupKind{
	{"policy", "Eviction"}, {"autoscaling", "Scale"}, {"apps", "Scale"}, {"extensions", "Scale"}, {"authentication.k8s.io", "TokenRequest"},
}

// openShiftKinds were once in the core group, where oc still takes them.
var openShiftKinds = []string{"BuildConfig", "DeploymentConfig", "ImageStream", "Project", "Route", "Template"}

// lacksBuiltIn needs a release whose kinds are all in the lifecycle table.
func (up *upgrade) lacksBuiltIn(manifest snapshot.Manifest) bool {
	release, group := up.Future.Release.Minor, manifest.APIVersion.Group
	switch {
	case release == 0 || release > lifecycle.Newest || !up.knowsNothingOf(manifest):
		return false
	case group == "" && slices.Contains(openShiftKinds, manifest.Kind):
		return false
	}
	return lifecycle.HasGroup(group) && !slices.Contains(subresourceKinds, groupKind{group, manifest.Kind})
}

// correction points to a served kind of the same name, at best in the same group.
func (up *upgrade) correction(t snapshot.Type) Step {
	var alike []*snapshot.Resource
	for _, resource := range up.Future.Resources {
		if strings.EqualFold(resource.Kind, t.Kind) && resource.MostStable() != "" {
			alike = append(alike, resource)
		}
	}
	if len(alike) == 0 {
		return Step{Do: "Correct the kind or the apiVersion."}
	}
	rank := func(r *snapshot.Resource) int {
		return slices.Index([]bool{r.Group == t.APIVersion.Group, lifecycle.IsBuiltIn(r), true}, true)
	}
	best := slices.MinFunc(alike, func(a, b *snapshot.Resource) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Compare(b.ResourceID))
	})
	return Step{Do: fmt.Sprintf("Write it as apiVersion: %s, kind: %s.", best.At(best.MostStable()).GroupVersion(), best.Kind)}
}

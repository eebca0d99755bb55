package readiness

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// placed is an object with its resource.
type placed struct {
	*snapshot.Object
	resource snapshot.ResourceID
}

// objectKey names an object. It has no group, so that an Ingress is the same
// object under extensions and networking.k8s.io.
type objectKey struct {
	resource string
	snapshot.ObjectName
}

func (p placed) key() objectKey { return objectKey{p.resource.Name, p.ObjectName} }

// at is the API that a write to the object at that version was sent to.
func (p placed) at(gv snapshot.GroupVersion) snapshot.API {
	return snapshot.API{Group: gv.Group, Version: gv.Version, Resource: p.resource.Name}
}

type objectIndex struct {
	lists    map[string][]*snapshot.ObjectList
	releases map[objectKey]*snapshot.HelmRelease
}

func (a *assessment) indexObjects() objectIndex {
	index := objectIndex{lists: map[string][]*snapshot.ObjectList{}, releases: map[objectKey]*snapshot.HelmRelease{}}
	scan := &a.Evidence.Scan
	for i := range scan.Lists {
		index.lists[scan.Lists[i].Name] = append(index.lists[scan.Lists[i].Name], &scan.Lists[i])
	}
	for i := range scan.Releases {
		release := &scan.Releases[i]
		for _, manifest := range release.Manifests {
			if resource := a.resourceOf(manifest.Type); resource != nil {
				name := snapshot.ObjectName{Name: manifest.Name}
				if resource.Namespaced {
					name.Namespace = cmp.Or(manifest.Namespace, release.Namespace)
				}
				index.releases[objectKey{resource.Name, name}] = release
			}
		}
	}
	return index
}

// allObjects yields every named object of the scan.
func (a *assessment) allObjects() iter.Seq[placed] {
	return func(yield func(placed) bool) {
		for _, list := range a.Evidence.Scan.Lists {
			for i := range list.Objects {
				if !yield(placed{&list.Objects[i], list.ResourceID}) {
					return
				}
			}
		}
	}
}

// findObject returns the object that a call on the resource addressed, if it exists.
func (a *assessment) findObject(id snapshot.ResourceID, name snapshot.ObjectName) (placed, bool) {
	for _, list := range a.objects.lists[id.Name] {
		builtIn := lifecycle.HasGroup(list.Group) && lifecycle.HasGroup(id.Group)
		if list.ResourceID != id && !builtIn {
			continue
		}
		if i, found := slices.BinarySearchFunc(list.Objects, name, snapshot.Object.Compare); found {
			return placed{&list.Objects[i], list.ResourceID}, true
		}
	}
	return placed{}, false
}

// about makes an object the subject of a finding.
func (f *Finding) about(object placed) {
	f.Subject = fmt.Sprintf("%s %s", object.resource, object.ObjectName)
	f.name, f.Namespace, f.ManagedBy = object.Name, object.Namespace, object.ManagedBy.String()
	f.labels = []snapshot.Labels{object.Labels}
}

func describeWrite(write snapshot.Write) Fact {
	how := "written"
	if write.Applied {
		how = "applied"
	}
	if write.Subresource != "" {
		how = write.Subresource + " " + how
	}
	return Fact{snapshot.SourceObjects, fmt.Sprintf("%s by %s as %s", how, write.Manager, write.APIVersion), write.Time}
}

// isHelm reports whether an agent or manager is Helm, or a program that embeds it.
func isHelm(program string) bool { return strings.Contains(strings.ToLower(program), "helm") }

// isControlPlanes reports whether the control plane alone writes an object.
func isControlPlanes(object placed) bool {
	foreign := func(write snapshot.Write) bool { return !diff.IsComponent(write.Manager) }
	return diff.IsProviderObject(object.Labels) || len(object.Writes) > 0 && !slices.ContainsFunc(object.Writes, foreign)
}

const byControlPlane = "the control plane is upgraded together with the API server"

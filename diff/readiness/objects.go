package readiness

import (
	"cmp"
	"fmt"
	"slices"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// liveObject is an object in the cluster, with its resource.
type liveObject struct {
	*snapshot.Object
	resource snapshot.ResourceID
}

// objectKey names an object. It has no group, so that an Ingress is the same
// object under extensions and networking.k8s.io.
type objectKey struct {
	resource string
	snapshot.ObjectName
}

func (o liveObject) key() objectKey { return objectKey{o.resource.Name, o.ObjectName} }

// at is the API that a write to the object at that version was sent to.
func (o liveObject) at(gv snapshot.GroupVersion) snapshot.API {
	return snapshot.API{Group: gv.Group, Version: gv.Version, Resource: o.resource.Name}
}

// versions lists those in an object's managedFields and last-applied manifest.
func (o liveObject) versions() []snapshot.GroupVersion {
	var versions []snapshot.GroupVersion
	if o.LastApplied.Version != "" {
		versions = append(versions, o.LastApplied)
	}
	for _, write := range o.Writes {
		if !slices.Contains(versions, write.APIVersion) {
			versions = append(versions, write.APIVersion)
		}
	}
	return versions
}

// objectIndex finds the objects of a scan, and the Helm releases that hold them.
type objectIndex struct {
	lists    []snapshot.ObjectList
	byPlural map[string][]*snapshot.ObjectList
	releases map[objectKey]*snapshot.HelmRelease
}

func newObjectIndex(scan *snapshot.Scan, up *upgrade) objectIndex {
	objects := objectIndex{
		lists:    scan.Lists,
		byPlural: map[string][]*snapshot.ObjectList{},
		releases: map[objectKey]*snapshot.HelmRelease{},
	}
	for i := range scan.Lists {
		list := &scan.Lists[i]
		objects.byPlural[list.Name] = append(objects.byPlural[list.Name], list)
	}
	for i := range scan.Releases {
		release := &scan.Releases[i]
		for _, manifest := range release.Manifests {
			if resource := up.resourceOf(manifest.Type); resource != nil {
				name := snapshot.ObjectName{Name: manifest.Name}
				if resource.Namespaced {
					name.Namespace = cmp.Or(manifest.Namespace, release.Namespace)
				}
				objects.releases[objectKey{resource.Name, name}] = release
			}
		}
	}
	return objects
}

// all yields every named object of the scan.
func (o objectIndex) all(yield func(liveObject) bool) {
	for _, list := range o.lists {
		for i := range list.Objects {
			if !yield(liveObject{&list.Objects[i], list.ResourceID}) {
				return
			}
		}
	}
}

// find returns the object that a call on the resource addressed, if it exists.
func (o objectIndex) find(id snapshot.ResourceID, name snapshot.ObjectName) (liveObject, bool) {
	for _, list := range o.byPlural[id.Name] {
		builtIn := lifecycle.HasGroup(list.Group) && lifecycle.HasGroup(id.Group)
		if list.ResourceID != id && !builtIn {
			continue
		}
		if i, found := slices.BinarySearchFunc(list.Objects, name, snapshot.Object.Compare); found {
			return liveObject{&list.Objects[i], list.ResourceID}, true
		}
	}
	return liveObject{}, false
}

var crds = snapshot.ResourceID{Group: "apiextensions.k8s.io", Name: "customresourcedefinitions"}

// findCRD returns a CRD's own metadata, which is empty if that was not read.
func (o objectIndex) findCRD(id snapshot.ResourceID) (snapshot.Object, bool) {
	if object, found := o.find(crds, snapshot.ObjectName{Name: id.String()}); found {
		return *object.Object, true
	}
	return snapshot.Object{}, false
}

// list returns what is known of a resource's objects, and whether the last scan listed them all.
func (o objectIndex) list(id snapshot.ResourceID) (list snapshot.ObjectList, whole bool) {
	for _, list := range o.byPlural[id.Name] {
		if list.ResourceID == id {
			return *list, list.Problem == ""
		}
	}
	return snapshot.ObjectList{ResourceID: id}, false
}

// aboutCRD makes a CRD the subject of a finding.
func (f *Finding) aboutCRD(objects objectIndex, id snapshot.ResourceID) {
	if object, found := objects.find(crds, snapshot.ObjectName{Name: id.String()}); found {
		f.about(object)
	}
	f.Subject, f.name = id.String(), id.String()
}

// about makes an object the subject of a finding.
func (f *Finding) about(object liveObject) {
	f.Subject = fmt.Sprintf("%s %s", object.resource, object.ObjectName)
	f.name, f.Namespace, f.ManagedBy = object.Name, object.Namespace, object.ManagedBy.String()
	f.labels = []snapshot.Labels{object.Labels}
}

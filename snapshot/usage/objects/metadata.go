package objects

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/lifecycle"
)

// collector turns the metadata of one resource's objects into an ObjectList.
type collector struct {
	kind    string
	list    snapshot.ObjectList
	writers map[snapshot.Writer]snapshot.Writer // keyed by manager and version alone
	// nameAll is set if the resource has a version that may go. An object written
	// at a safe version is then evidence too: that an older call has been superseded.
	// CRDs are named too, for their owners.
	nameAll bool
}

func newCollector(resource *snapshot.Resource) *collector {
	mayGo := func(version string) bool { return !isLasting(resource.At(version).GroupVersion()) }
	return &collector{
		kind:    resource.Kind,
		list:    snapshot.ObjectList{ResourceID: resource.ResourceID},
		writers: map[snapshot.Writer]snapshot.Writer{},
		nameAll: resource.CRD != nil || resource.ResourceID == cluster.CRDs.ResourceID() || slices.ContainsFunc(resource.Served(), mayGo),
	}
}

func (c *collector) add(meta *metav1.ObjectMeta) {
	object := describeVersions(meta, c.kind)
	c.list.Count++
	mayBreak := object.LastApplied.Version != "" && !isLasting(object.LastApplied)
	counted := map[snapshot.Writer]bool{}
	for _, write := range object.Writes {
		mayBreak = mayBreak || !isLasting(write.APIVersion)
		key := snapshot.Writer{Manager: write.Manager, APIVersion: write.APIVersion}
		if counted[key] || object.Superseded(write) {
			continue
		}
		counted[key] = true
		writer := cmp.Or(c.writers[key], key)
		writer.Objects++
		writer.Period = writer.Period.Join(snapshot.Period{From: write.Time, To: write.Time})
		c.writers[key] = writer
	}
	for _, owner := range object.Owners {
		mayBreak = mayBreak || !isLasting(owner.APIVersion)
	}
	if c.nameAll || mayBreak {
		object = withOwnership(object, meta)
		if c.list.ResourceID == cluster.CRDs.ResourceID() {
			object.Helm = snapshot.HelmMarksOf(meta.Labels, meta.Annotations)
		}
		c.list.Objects = append(c.list.Objects, object)
	}
}

func (c *collector) finish() snapshot.ObjectList {
	slices.SortFunc(c.list.Objects, func(a, b snapshot.Object) int { return a.Compare(b.ObjectName) })
	c.list.Writers = slices.SortedFunc(maps.Values(c.writers), func(a, b snapshot.Writer) int {
		return cmp.Or(cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.APIVersion.String(), b.APIVersion.String()))
	})
	return c.list
}

// isLasting reports whether a version is built in and GA. Kubernetes 1 never removes those.
func isLasting(gv snapshot.GroupVersion) bool {
	return snapshot.IsGA(gv.Version) && lifecycle.HasGroup(gv.Group)
}

// Describe returns all that is ever kept of an object's metadata.
func Describe(meta *metav1.ObjectMeta, kind string) snapshot.Object {
	return withOwnership(describeVersions(meta, kind), meta)
}

func withOwnership(object snapshot.Object, meta *metav1.ObjectMeta) snapshot.Object {
	object.Labels = snapshot.LabelsOf(meta.Labels)
	object.ManagedBy = snapshot.ManagedByOf(meta.Labels, meta.Annotations)
	return object
}

func describeVersions(meta *metav1.ObjectMeta, kind string) snapshot.Object {
	object := snapshot.Object{Namespace: meta.Namespace, Name: meta.Name, Generation: meta.Generation}
	for _, entry := range meta.ManagedFields {
		write := snapshot.Write{
			Manager:     entry.Manager,
			Applied:     entry.Operation == metav1.ManagedFieldsOperationApply,
			Subresource: entry.Subresource,
			APIVersion:  snapshot.ParseGroupVersion(entry.APIVersion),
		}
		if entry.Time != nil {
			write.Time = entry.Time.UTC()
		}
		object.Writes = append(object.Writes, write)
	}
	object.LastApplied = lastApplied(meta, kind)
	for _, ref := range meta.OwnerReferences {
		owner := snapshot.Owner{Name: ref.Name}
		owner.APIVersion, owner.Kind = snapshot.ParseGroupVersion(ref.APIVersion), ref.Kind
		object.Owners = append(object.Owners, owner)
	}
	return object
}

// lastApplied gives the apiVersion of the manifest that kubectl last applied, and keeps nothing else of it.
func lastApplied(meta *metav1.ObjectMeta, kind string) snapshot.GroupVersion {
	var applied snapshot.Type
	annotation, found := meta.Annotations[snapshot.LastAppliedAnnotation]
	if !found || json.Unmarshal([]byte(annotation), &applied) != nil {
		return snapshot.GroupVersion{}
	}
	// Controllers copy annotations to what they make: a ControllerRevision has its DaemonSet's.
	if applied.Kind != "" && applied.Kind != kind {
		return snapshot.GroupVersion{}
	}
	return applied.APIVersion
}

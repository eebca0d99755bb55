package snapshot

import (
	"cmp"
	"slices"
	"time"
)

// Namespace is kept for its labels, which can name an owner.
type Namespace struct {
	Name   string `json:"name"`
	Labels Labels `json:"labels,omitempty"`
}

// ObjectList is the objects of one resource.
type ObjectList struct {
	ResourceID
	// Problem is why the resource could not be listed. The rest is then from an earlier scan, if any.
	Problem string `json:"problem,omitempty"`
	Count   int    `json:"count"`
	// Writers sums up the writes to all objects, named or not.
	Writers []Writer `json:"writers,omitempty"`
	// Objects leaves out those that involve nothing but built-in GA versions.
	Objects []Object `json:"objects,omitempty"`
}

// Writer is a field manager whose newest write to some objects used one version.
type Writer struct {
	Manager    string       `json:"manager"`
	APIVersion GroupVersion `json:"apiVersion"`
	Objects    int          `json:"objects"`
	Period     Period       `json:"period,omitzero"`
}

// Object is the part of an object's metadata that involves API versions or ownership.
type Object struct {
	ObjectName
	Labels    Labels    `json:"labels,omitempty"`
	ManagedBy ManagedBy `json:"managedBy,omitzero"`
	// Generation tells later whether its spec has changed since.
	Generation int64 `json:"generation,omitempty"`
	// Writes are the managedFields entries, in their order on the object.
	Writes []Write `json:"writes,omitempty"`
	// LastApplied is the apiVersion in kubectl's annotation, of which nothing else is kept.
	LastApplied GroupVersion `json:"lastApplied,omitzero"`
	Owners      []Owner      `json:"owners,omitempty"`
	// Helm is read for CRDs alone.
	Helm HelmMarks `json:"helm,omitzero"`
}

// LastAppliedAnnotation holds the whole manifest that kubectl last applied, a Secret's data included.
const LastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"

// Superseded reports whether the same manager has since written the same subresource at
// another version. Times are in whole seconds, so the more stable version wins a tie.
func (o *Object) Superseded(write Write) bool {
	return slices.ContainsFunc(o.Writes, func(other Write) bool {
		if ManagerName(other.Manager) != ManagerName(write.Manager) || other.Subresource != write.Subresource {
			return false
		}
		order := cmp.Or(other.Time.Compare(write.Time), CompareVersions(write.APIVersion.Version, other.APIVersion.Version))
		return other.APIVersion != write.APIVersion && order > 0
	})
}

// Write is one managedFields entry.
type Write struct {
	Manager     string       `json:"manager"`
	Applied     bool         `json:"applied,omitempty"`
	Subresource string       `json:"subresource,omitempty"`
	APIVersion  GroupVersion `json:"apiVersion"`
	Time        time.Time    `json:"time,omitzero"`
}

// Owner is one owner reference.
type Owner struct {
	Type
	Name string `json:"name"`
}

// HelmRelease is the revision of a release that Helm would upgrade from.
type HelmRelease struct {
	// ObjectName has the namespace that the release deploys to.
	ObjectName
	// Storage is the namespace of its revisions, if that is another, as under Flux's targetNamespace.
	Storage string `json:"storage,omitempty"`

	Revision  int        `json:"revision"`
	Status    string     `json:"status"`
	Time      time.Time  `json:"time,omitzero"`
	Labels    Labels     `json:"labels,omitempty"`
	ManagedBy ManagedBy  `json:"managedBy,omitzero"`
	Manifests []Manifest `json:"manifests,omitempty"`

	Chart        string `json:"chart,omitempty"`
	ChartVersion string `json:"chartVersion,omitempty"`
	AppVersion   string `json:"appVersion,omitempty"`
	// HasValues is set if it was given values of its own, which are not kept.
	HasValues bool `json:"hasValues,omitempty"`
	// CRDsFolder names the CRDs in the crds folder of the chart itself. Helm does not store those of subcharts.
	CRDsFolder []string `json:"crdsFolder,omitempty"`
}

// StoredIn is the namespace in which Helm's commands find the release.
func (r *HelmRelease) StoredIn() string { return cmp.Or(r.Storage, r.Namespace) }

// CountedCalls is calls that the cluster counted itself, over its last 24 hours.
type CountedCalls struct {
	Build    Build  `json:"build"`
	API      API    `json:"api"`
	Verbs    Verbs  `json:"verbs"`
	Requests uint64 `json:"requests"`
	Period   Period `json:"period"`
}

// Manifest is the head of one object in a file or a Helm release.
type Manifest struct {
	Type
	ObjectName
	File      string    `json:"file,omitempty"`
	Line      int       `json:"line,omitempty"`
	Labels    Labels    `json:"labels,omitempty"`
	ManagedBy ManagedBy `json:"managedBy,omitzero"`
	// Hooks are the Helm events on which the object is created, if it is a hook.
	Hooks []string `json:"hooks,omitempty"`

	// The rest is read from files alone. The rules of Admission have no Holder.
	ChartFile  ChartFile       `json:"-"`
	References []Reference     `json:"-"`
	Admission  []AdmissionRule `json:"-"`
}

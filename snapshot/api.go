package snapshot

import (
	"strings"
)

// ResourceID names a resource by group and plural. A kind alone would not do:
// Event is both in the core group and in events.k8s.io.
type ResourceID struct {
	Group string `json:"group"`
	Name  string `json:"resource"`
}

// String spells the resource as kubectl does: "cronjobs.batch", "pods".
func (id ResourceID) String() string {
	if id.Group == "" {
		return id.Name
	}
	return id.Name + "." + id.Group
}

// ParseResourceID reads "plural.group", which is also the name of a CRD.
func ParseResourceID(text string) ResourceID {
	name, group, _ := strings.Cut(text, ".")
	return ResourceID{Group: group, Name: name}
}

// At returns the resource at one version.
func (id ResourceID) At(version string) API {
	return API{Group: id.Group, Version: version, Resource: id.Name}
}

// Compare orders by group, then by plural.
func (id ResourceID) Compare(other ResourceID) int {
	return compareNames(id.Group, other.Group, id.Name, other.Name)
}

// API is one version of one resource: what a client calls.
type API struct {
	Group    string `json:"group"`
	Version  string `json:"version"`
	Resource string `json:"resource"`
}

// ResourceID drops the version.
func (a API) ResourceID() ResourceID { return ResourceID{Group: a.Group, Name: a.Resource} }

// GroupVersion drops the resource.
func (a API) GroupVersion() GroupVersion { return GroupVersion{Group: a.Group, Version: a.Version} }

// String gives "batch/v1beta1 cronjobs".
func (a API) String() string { return a.GroupVersion().String() + " " + a.Resource }

// Compare orders by resource, then most stable version first.
func (a API) Compare(other API) int {
	if order := a.ResourceID().Compare(other.ResourceID()); order != 0 {
		return order
	}
	return CompareVersions(a.Version, other.Version)
}

// CompareNames orders versions alphabetically, which is enough for grouping and much quicker.
func (a API) CompareNames(other API) int {
	if order := a.ResourceID().Compare(other.ResourceID()); order != 0 {
		return order
	}
	return strings.Compare(a.Version, other.Version)
}

// GroupVersion is the apiVersion of a manifest. It is written as that text.
type GroupVersion struct {
	Group   string
	Version string
}

// ParseGroupVersion reads "batch/v1", or "v1" for the core group.
func ParseGroupVersion(apiVersion string) GroupVersion {
	group, version, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		return GroupVersion{Version: apiVersion}
	}
	return GroupVersion{Group: group, Version: version}
}

func (gv GroupVersion) String() string {
	if gv.Group == "" {
		return gv.Version
	}
	return gv.Group + "/" + gv.Version
}

// MarshalText implements encoding.TextMarshaler.
func (gv GroupVersion) MarshalText() ([]byte, error) { return []byte(gv.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (gv *GroupVersion) UnmarshalText(text []byte) error {
	*gv = ParseGroupVersion(string(text))
	return nil
}

// Type is what a manifest or an owner reference says that an object is.
type Type struct {
	APIVersion GroupVersion `json:"apiVersion"`
	Kind       string       `json:"kind"`
}

// String gives "batch/v1beta1 CronJob".
func (t Type) String() string { return t.APIVersion.String() + " " + t.Kind }

// IsCRD reports whether it is the type of a CustomResourceDefinition, at any version.
func (t Type) IsCRD() bool {
	return t.Kind == "CustomResourceDefinition" && t.APIVersion.Group == "apiextensions.k8s.io"
}

// ObjectName names an object within its resource.
type ObjectName struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (n ObjectName) String() string {
	if n.Namespace == "" {
		return n.Name
	}
	return n.Namespace + "/" + n.Name
}

// Compare orders by namespace, then by name.
func (n ObjectName) Compare(other ObjectName) int {
	return compareNames(n.Namespace, other.Namespace, n.Name, other.Name)
}

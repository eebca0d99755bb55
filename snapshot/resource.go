package snapshot

import "slices"

// Resource is one resource with all its versions. A nil Resource has no versions.
type Resource struct {
	ResourceID
	Kind       string   `json:"kind"`
	Singular   string   `json:"singular,omitempty"`
	ShortNames []string `json:"shortNames,omitempty"`
	Namespaced bool     `json:"namespaced,omitempty"`
	Verbs      []string `json:"verbs,omitempty"`
	// Versions are most stable first. Only a CRD has versions that are not served.
	Versions []Version `json:"versions"`
	// CRD is nil for built-in and aggregated resources, and where CRDs could not be read.
	CRD *CRD `json:"crd,omitempty"`
}

// Version is one version of a resource. Discovery gives Name, Served and
// Subresources; the rest comes from a CRD.
type Version struct {
	Name             string   `json:"name"`
	Served           bool     `json:"served,omitempty"`
	Subresources     []string `json:"subresources,omitempty"`
	Storage          bool     `json:"storage,omitempty"`
	Deprecated       bool     `json:"deprecated,omitempty"`
	Warning          string   `json:"warning,omitempty"`
	Scale            Scale    `json:"scale,omitzero"`
	Columns          []Column `json:"columns,omitempty"`
	SelectableFields []string `json:"selectableFields,omitempty"`
	Schema           Digest   `json:"schema,omitempty"`
}

// Scale holds the field paths behind a CRD's scale subresource.
type Scale struct {
	SpecReplicas   string `json:"specReplicas"`
	StatusReplicas string `json:"statusReplicas"`
	LabelSelector  string `json:"labelSelector,omitempty"`
}

// Column is a printer column of a CRD version.
type Column struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Format   string `json:"format,omitempty"`
	Priority int32  `json:"priority,omitempty"`
	JSONPath string `json:"jsonPath"`
}

// Clone returns a copy whose versions and CRD fields can be set without touching r.
func (r *Resource) Clone() *Resource {
	clone := *r
	clone.Versions = slices.Clone(r.Versions)
	if r.CRD != nil {
		crd := *r.CRD
		clone.CRD = &crd
	}
	return &clone
}

// Version returns the named version, or the zero Version if it is not listed.
func (r *Resource) Version(name string) Version {
	if r != nil {
		for i := range r.Versions {
			if r.Versions[i].Name == name {
				return r.Versions[i]
			}
		}
	}
	return Version{}
}

// Lists reports whether the version is listed, served or not.
func (r *Resource) Lists(version string) bool { return r.Version(version).Name != "" }

// Served names the served versions, most stable first.
func (r *Resource) Served() []string {
	return r.names(func(v *Version) bool { return v.Served })
}

// MostStable names the best served version. Storage and deprecation play no part.
func (r *Resource) MostStable() string { return first(r.Served()) }

// Storage names the version in which a CRD's objects are written to etcd.
func (r *Resource) Storage() string {
	return first(r.names(func(v *Version) bool { return v.Storage }))
}

// Allows reports whether the resource has the verb.
func (r *Resource) Allows(verb string) bool { return slices.Contains(r.Verbs, verb) }

func (r *Resource) names(keep func(*Version) bool) []string {
	names := []string{}
	if r != nil {
		for i := range r.Versions {
			if keep(&r.Versions[i]) {
				names = append(names, r.Versions[i].Name)
			}
		}
	}
	return names
}

func (r *Resource) sortVersions() {
	slices.SortFunc(r.Versions, func(a, b Version) int { return CompareVersions(a.Name, b.Name) })
}

func first(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[0]
}

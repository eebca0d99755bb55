package snapshot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	apiextensions "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
)

// CRD is what a CustomResourceDefinition says beyond its names and versions.
type CRD struct {
	// UID and ResourceVersion tell whether the CRD must be fetched again.
	UID             string `json:"uid,omitempty"`
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// StoredVersions are those in which etcd may still hold objects.
	StoredVersions []string `json:"storedVersions,omitempty"`
	// Conversion is "None" or "Webhook".
	Conversion string `json:"conversion"`
	// KeepsUnknownFields is spec.preserveUnknownFields, which switches pruning off for every version.
	KeepsUnknownFields bool `json:"keepsUnknownFields,omitempty"`
	// AppliedBytes is the size of the JSON that client-side apply copies into an annotation.
	AppliedBytes int `json:"appliedBytes"`
	// StoredBytes is the size in etcd, where a schema that all versions share stands once.
	StoredBytes int `json:"storedBytes"`
	// Release is the release of its operator that the CRD's labels or annotations claim, as they spell it.
	Release string `json:"release,omitempty"`
	// VersionsOnly marks a CRD of which only the names and versions are known, as with one from the catalog.
	// Its schemas and subresources are unknown, not absent: nothing may be compared with them or judged by them.
	VersionsOnly bool `json:"versionsOnly,omitempty"`
}

// customVerbs are the verbs of every custom resource.
var customVerbs = []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}

// FromCRD describes the resource that a defaulted CRD defines, and adds its schemas to schemas.
func FromCRD(crd *apiextensions.CustomResourceDefinition, schemas Schemas) (*Resource, error) {
	spec := &crd.Spec
	resource := &Resource{
		Group: spec.Group, Name: spec.Names.Plural,
		Kind:       spec.Names.Kind,
		Singular:   spec.Names.Singular,
		ShortNames: spec.Names.ShortNames,
		Namespaced: spec.Scope == apiextensions.NamespaceScoped,
		Verbs:      customVerbs,
		CRD: &CRD{
			UID:                string(crd.UID),
			ResourceVersion:    crd.ResourceVersion,
			StoredVersions:     slices.SortedFunc(slices.Values(crd.Status.StoredVersions), CompareVersions),
			Conversion:         string(apiextensions.NoneConverter),
			KeepsUnknownFields: spec.PreserveUnknownFields,
			Release:            claimedRelease(crd),
		},
	}
	if spec.Conversion != nil {
		resource.CRD.Conversion = string(spec.Conversion.Strategy)
	}
	for i := range spec.Versions {
		version, err := fromCRDVersion(&spec.Versions[i], schemas)
		if err != nil {
			return nil, fmt.Errorf("CRD %s, version %s: %w", crd.Name, spec.Versions[i].Name, err)
		}
		resource.Versions = append(resource.Versions, version)
	}
	resource.sortVersions()
	return resource, resource.measure(crd, schemas)
}

// claimedRelease prefers the makers' own marks, since a chart that bundles their CRDs may put its version in the common label.
func claimedRelease(crd *apiextensions.CustomResourceDefinition) string {
	return cmp.Or(
		crd.Annotations["gateway.networking.k8s.io/bundle-version"],
		crd.Annotations["operator.prometheus.io/version"],
		crd.Labels["app.kubernetes.io/version"],
	)
}

func fromCRDVersion(from *apiextensions.CustomResourceDefinitionVersion, schemas Schemas) (Version, error) {
	version := Version{Name: from.Name, Served: from.Served, Storage: from.Storage, Deprecated: from.Deprecated}
	if from.DeprecationWarning != nil {
		version.Warning = *from.DeprecationWarning
	}
	if sub := from.Subresources; sub != nil {
		if sub.Scale != nil {
			version.Subresources = append(version.Subresources, "scale")
			version.Scale = Scale{SpecReplicas: sub.Scale.SpecReplicasPath, StatusReplicas: sub.Scale.StatusReplicasPath}
			if sub.Scale.LabelSelectorPath != nil {
				version.Scale.LabelSelector = *sub.Scale.LabelSelectorPath
			}
		}
		if sub.Status != nil {
			version.Subresources = append(version.Subresources, "status")
		}
	}
	for _, c := range from.AdditionalPrinterColumns {
		version.Columns = append(
			version.Columns,
			Column{Name: c.Name, Type: c.Type, Format: c.Format, Priority: c.Priority, JSONPath: c.JSONPath},
		)
	}
	for _, field := range from.SelectableFields {
		version.SelectableFields = append(version.SelectableFields, field.JSONPath)
	}
	slices.Sort(version.SelectableFields)
	if from.Schema == nil || from.Schema.OpenAPIV3Schema == nil {
		return version, nil
	}
	schema, err := json.Marshal(from.Schema.OpenAPIV3Schema)
	if err != nil {
		return Version{}, err
	}
	version.Schema = DigestOf(schema)
	schemas[version.Schema] = schema
	return version, nil
}

// measure sizes the CRD without encoding its schemas a second time.
func (r *Resource) measure(crd *apiextensions.CustomResourceDefinition, schemas Schemas) error {
	const schemaKeys = len(`,"schema":{"openAPIV3Schema":}`)
	shell := *crd
	shell.Spec.Versions = slices.Clone(crd.Spec.Versions)
	all, shared := 0, true
	for i, version := range r.Versions {
		shell.Spec.Versions[i].Schema = nil
		all += schemaKeys + len(schemas[version.Schema])
		shared = shared && version.Schema == r.Versions[0].Schema
	}
	whole, err := json.Marshal(&shell)
	if err != nil {
		return err
	}
	spec, err := json.Marshal(&shell.Spec)
	if err != nil {
		return err
	}
	const envelope = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"annotations":{},` +
		`"name":""},"spec":}`
	r.CRD.AppliedBytes = len(envelope) + len(crd.Name) + len(spec) + all
	r.CRD.StoredBytes = len(whole) + all
	if shared && len(r.Versions) > 0 {
		r.CRD.StoredBytes = len(whole) + all/len(r.Versions)
	}
	return nil
}

// Install puts custom resources on the surface, and orders their groups' versions as an API server would.
func (s Surface) Install(resources ...*Resource) {
	groups := map[string]bool{}
	for _, resource := range resources {
		s.Resources[resource.ResourceID] = resource
		groups[resource.Group] = true
	}
	s.Regroup(groups)
}

// Regroup derives the named groups afresh from their resources, most stable version first.
func (s Surface) Regroup(groups map[string]bool) {
	served := map[string][]string{}
	for id, resource := range s.Resources {
		if groups[id.Group] {
			served[id.Group] = append(served[id.Group], resource.Served()...)
		}
	}
	for name := range groups {
		versions := served[name]
		slices.SortFunc(versions, CompareVersions)
		s.Groups[name] = Group{Name: name, Versions: slices.Compact(versions)}
		if len(versions) == 0 {
			delete(s.Groups, name)
		}
	}
}

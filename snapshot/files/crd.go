package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-api/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	conversions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	betaconversions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"recorder/snapshot"
)

const crdKind = "CustomResourceDefinition"

// CRD is a CustomResourceDefinition in a file, as an API server would hold it once applied.
type CRD struct {
	Place
	Resource   *snapshot.Resource
	Schemas    snapshot.Schemas
	Definition snapshot.Definition
}

// IsPatch reports whether a CRD is only a fragment for kustomize to merge, as in
// the config/crd/patches folder of every kubebuilder project.
func (d *Document) IsPatch() bool {
	spec := child(d.root, "spec")
	return child(spec, "names") == nil && child(spec, "group") == nil
}

// CRD defaults, checks and converts a CustomResourceDefinition. Its error is a Problem.
func (d *Document) CRD() (*CRD, error) {
	sent, _ := json.Marshal(d.Object()) // what it cannot write, it cannot decode either
	version := d.APIVersion.Version
	internal, err := internalCRD(version, sent)
	if err != nil {
		return nil, d.invalid(d.faultOfCRD())
	}
	if fault := validateOutline(internal); fault != nil {
		return nil, d.invalid(fault)
	}
	var served v1.CustomResourceDefinition
	if conversions.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(internal, &served, nil) != nil {
		return nil, d.invalid(&fieldError{path: "spec", detail: "cannot be converted to v1"})
	}
	schemas := snapshot.Schemas{}
	resource, err := snapshot.FromCRD(&served, schemas)
	if err != nil {
		return nil, d.problem("%v", err)
	}
	spec := child(d.root, "spec")
	return &CRD{Place: d.Place, Resource: resource, Schemas: schemas, Definition: snapshot.Definition{
		File: d.File,
		Line: d.Line,
		CRD:  withoutSchemas(internal),
		Whole: func() *apiextensions.CustomResourceDefinition {
			whole, _ := internalCRD(version, sent) // as above
			return whole
		},
		Legacy:            version != "v1",
		SetsUnknownFields: child(spec, "preserveUnknownFields") != nil,
		SetsConversion:    child(spec, "conversion") != nil,
	}}, nil
}

// installedCRD is CRD for one that stands for what a cluster holds.
func (d *Document) installedCRD() (*CRD, error) {
	crd, err := d.CRD()
	if err != nil {
		return nil, err
	}
	if fault := validateSchemas(crd.Definition.Whole()); fault != nil {
		return nil, d.invalid(fault)
	}
	return crd, nil
}

// internalCRD takes the server's own road, which also puts defaults, enums and examples in their one spelling.
func internalCRD(version string, sent []byte) (*apiextensions.CustomResourceDefinition, error) {
	var internal apiextensions.CustomResourceDefinition
	var err error
	switch version {
	case "v1":
		var crd v1.CustomResourceDefinition
		if err := kjson.Unmarshal(sent, &crd); err != nil {
			return nil, err
		}
		v1.SetObjectDefaults_CustomResourceDefinition(&crd)
		err = conversions.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&crd, &internal, nil)
	case "v1beta1":
		var crd v1beta1.CustomResourceDefinition
		if err := kjson.Unmarshal(sent, &crd); err != nil {
			return nil, err
		}
		v1beta1.SetObjectDefaults_CustomResourceDefinition(&crd)
		err = betaconversions.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&crd, &internal, nil)
	default:
		err = errors.ErrUnsupported
	}
	// Only a server's own copy knows what etcd holds. Generators leave a stale status, and defaulting invents one.
	if internal.UID == "" {
		internal.Status = apiextensions.CustomResourceDefinitionStatus{}
	}
	return &internal, err
}

// faultOfCRD says why internalCRD failed, whose own error may quote a value.
func (d *Document) faultOfCRD() *fieldError {
	var fault *fieldError
	switch d.APIVersion.Version {
	case "v1":
		_, fault = decode[v1.CustomResourceDefinition](d)
	case "v1beta1":
		_, fault = decode[v1beta1.CustomResourceDefinition](d)
	default:
		fault = &fieldError{path: "apiVersion", detail: "must be apiextensions.k8s.io/v1 or v1beta1"}
	}
	return cmp.Or(fault, &fieldError{path: "spec", detail: "holds a default, enum or example that is not valid JSON"})
}

func withoutSchemas(crd *apiextensions.CustomResourceDefinition) *apiextensions.CustomResourceDefinition {
	outline := *crd
	outline.Spec.Validation, outline.Spec.Versions = nil, slices.Clone(crd.Spec.Versions)
	for i := range outline.Spec.Versions {
		outline.Spec.Versions[i].Schema = nil
	}
	return &outline
}

func (d *Document) invalid(fault *fieldError) Problem {
	subject := "CRD " + cmp.Or(d.Name().Name, "with no name")
	if rest, ok := strings.CutPrefix(fault.path, "spec.versions["); ok {
		version, field, _ := strings.Cut(rest, "]")
		subject += ", version " + cmp.Or(version, "with no name")
		fault.path = cmp.Or(strings.TrimPrefix(field, "."), "its entry")
	}
	return Place{d.File, cmp.Or(fault.line, d.Line)}.problem("%s: %v; mend it", subject, fault)
}

// CRDSet gathers CRDs, each once. The zero CRDSet is empty.
type CRDSet struct {
	Resources   []*snapshot.Resource
	Schemas     snapshot.Schemas
	Definitions []snapshot.Definition
	known       map[snapshot.ResourceID]*CRD
}

// Add keeps the first of two CRDs of one name. If they differ, it returns a Problem that names both places.
func (s *CRDSet) Add(crd *CRD) (conflict Problem, ok bool) {
	if first := s.known[crd.Resource.ResourceID]; first != nil {
		if reflect.DeepEqual(definition(first.Resource), definition(crd.Resource)) {
			return Problem{}, true
		}
		if crd.Place == first.Place {
			return crd.problem("overlays or values build CRD %s in two ways; give one of them at a time", crd.Resource.ResourceID), false
		}
		return crd.differs(fmt.Sprint("CRD ", crd.Resource.ResourceID), first.Place), false
	}
	if s.known == nil {
		s.known, s.Schemas = map[snapshot.ResourceID]*CRD{}, snapshot.Schemas{}
	}
	s.known[crd.Resource.ResourceID] = crd
	s.Resources = append(s.Resources, crd.Resource)
	s.Definitions = append(s.Definitions, crd.Definition)
	maps.Copy(s.Schemas, crd.Schemas)
	return Problem{}, true
}

// definition leaves out what depends on the copy and not on the CRD.
func definition(resource *snapshot.Resource) *snapshot.Resource {
	bare := resource.Clone()
	bare.ShortNames = append([]string{}, bare.ShortNames...)
	bare.CRD = &snapshot.CRD{Conversion: bare.CRD.Conversion, KeepsUnknownFields: bare.CRD.KeepsUnknownFields}
	return bare
}

func (p Place) differs(what string, first Place) Problem {
	return p.problem("%s differs from the one at %s; give only one of them", what, first)
}

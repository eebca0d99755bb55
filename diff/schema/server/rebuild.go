package server

import (
	"fmt"

	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"recorder/snapshot"
)

// Rebuild makes as much of an installed CRD as a surface holds. That is all that the validation of an update
// asks of it, but for its caBundle and its field managers.
func Rebuild(resource *snapshot.Resource, schemas Schemas) (*CRD, error) {
	strategy := apiextensions.ConversionStrategyType(resource.CRD.Conversion)
	crd := &CRD{Spec: apiextensions.CustomResourceDefinitionSpec{
		Group:                 resource.Group,
		Names:                 apiextensions.CustomResourceDefinitionNames{Plural: resource.Name, Kind: resource.Kind},
		Scope:                 apiextensions.ClusterScoped,
		Conversion:            &apiextensions.CustomResourceConversion{Strategy: strategy},
		PreserveUnknownFields: new(resource.CRD.KeepsUnknownFields),
	}}
	crd.Name = resource.String()
	// A CRD of a Kubernetes group needs this to be created, and the server looks for it in no other.
	crd.Annotations = map[string]string{v1.KubeAPIApprovedAnnotation: "unapproved"}
	if resource.Namespaced {
		crd.Spec.Scope = apiextensions.NamespaceScoped
	}
	for _, version := range resource.Versions {
		schema, err := parseSchema(version.Schema, schemas)
		if err != nil {
			return nil, fmt.Errorf("CRD %s: %w", resource, err)
		}
		rebuilt := apiextensions.CustomResourceDefinitionVersion{Name: version.Name, Served: version.Served, Storage: version.Storage}
		if schema != nil {
			rebuilt.Schema = &apiextensions.CustomResourceValidation{OpenAPIV3Schema: schema}
		}
		crd.Spec.Versions = append(crd.Spec.Versions, rebuilt)
	}
	return crd, nil
}

package files

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"recorder/snapshot"
)

// validateOutline judges the names and versions of a CRD, without which it defines no resource.
// Whether the rest is accepted depends on the release, and on what is installed.
func validateOutline(crd *apiextensions.CustomResourceDefinition) *fieldError {
	outline := outlineOf(crd)
	outline.Spec.Validation = &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &apiextensions.JSONSchemaProps{Type: "object"}}
	return firstFault(outline)
}

// validateSchemas judges the schemas of a CRD that is recorded as installed, but for their CEL rules, which need a release.
// A live one was accepted once, maybe under older rules, and one that does not prune may hold nearly anything.
func validateSchemas(crd *apiextensions.CustomResourceDefinition) *fieldError {
	if keeps := crd.Spec.PreserveUnknownFields; crd.UID != "" || keeps != nil && *keeps {
		return nil
	}
	outline := outlineOf(crd)
	outline.Spec.Validation = withoutRules(crd.Spec.Validation)
	for i, version := range crd.Spec.Versions {
		outline.Spec.Versions[i].Schema = withoutRules(version.Schema)
	}
	return firstFault(outline)
}

func outlineOf(crd *apiextensions.CustomResourceDefinition) *apiextensions.CustomResourceDefinition {
	outline := &apiextensions.CustomResourceDefinition{Spec: apiextensions.CustomResourceDefinitionSpec{
		Group: crd.Spec.Group, Names: crd.Spec.Names, Scope: crd.Spec.Scope, PreserveUnknownFields: new(false),
	}}
	outline.Name = crd.Name
	for _, version := range crd.Spec.Versions {
		bare := apiextensions.CustomResourceDefinitionVersion{Name: version.Name, Storage: version.Storage}
		outline.Spec.Versions = append(outline.Spec.Versions, bare)
	}
	return outline
}

func withoutRules(schema *apiextensions.CustomResourceValidation) *apiextensions.CustomResourceValidation {
	schema = schema.DeepCopy()
	if schema != nil {
		snapshot.EditSchema(schema.OpenAPIV3Schema, func(node *apiextensions.JSONSchemaProps) { node.XValidations = nil })
	}
	return schema
}

// firstFault runs the server's validation, and names each version in its answer.
func firstFault(crd *apiextensions.CustomResourceDefinition) *fieldError {
	var spellings []string
	for i, version := range crd.Spec.Versions {
		named := "spec.versions[" + version.Name + "]"
		spellings = append(spellings, fmt.Sprintf("spec.versions[%d]", i), named, "spec.validation", named+".schema")
	}
	for _, err := range validation.ValidateCustomResourceDefinition(context.Background(), crd) {
		// Versions that differ in their rules alone are left with one schema, which the server would have lifted to the top.
		lifted := strings.Contains(err.Detail, "identical values")
		if err.Field == "metadata.name" || strings.HasPrefix(err.Field, "spec.") && !lifted {
			return &fieldError{path: strings.NewReplacer(spellings...).Replace(err.Field), detail: cmp.Or(err.Detail, "is required")}
		}
	}
	return nil
}

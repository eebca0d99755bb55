package snapshot

import "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

// Definition is a CRD in a file, whole, for the API server's validation. It is never stored.
type Definition struct {
	File string
	Line int
	// CRD is defaulted, and in the form that the server validates, but has no schemas.
	CRD *apiextensions.CustomResourceDefinition
	// Whole decodes it anew with its schemas, which then take many times the memory of their text.
	Whole func() *apiextensions.CustomResourceDefinition
	// Legacy is set for one written as apiextensions.k8s.io/v1beta1.
	Legacy bool
	// SetsUnknownFields and SetsConversion say whether the file itself has spec.preserveUnknownFields
	// and spec.conversion. An apply may keep the installed CRD's value of a field that it lacks.
	SetsUnknownFields, SetsConversion bool
}

// ResourceID is that of the resource that the CRD defines.
func (d Definition) ResourceID() ResourceID {
	return ResourceID{Group: d.CRD.Spec.Group, Name: d.CRD.Spec.Names.Plural}
}

// EditSchema lets edit change each node of a schema. The server's walker hands out copies of properties.
func EditSchema(schema *apiextensions.JSONSchemaProps, edit func(*apiextensions.JSONSchemaProps)) {
	if schema == nil {
		return
	}
	edit(schema)
	for name, property := range schema.Properties {
		EditSchema(&property, edit)
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		EditSchema(schema.Items.Schema, edit)
	}
	if schema.AdditionalProperties != nil {
		EditSchema(schema.AdditionalProperties.Schema, edit)
	}
	for _, branches := range [][]apiextensions.JSONSchemaProps{schema.AllOf, schema.AnyOf, schema.OneOf} {
		for i := range branches {
			EditSchema(&branches[i], edit)
		}
	}
	EditSchema(schema.Not, edit)
}

package readiness

import (
	"encoding/json"

	apiextensions "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"

	"recorder/diff/schema/impact"
	"recorder/snapshot"
)

// newDefaults remembers which versions of a CRD default a field that an older one lacks.
// Server-side apply takes an object to the version of each managedFields entry without pruning
// it, so such a field makes it fail for as long as an entry names the older version.
type newDefaults map[[2]snapshot.API]bool

func (d newDefaults) between(x *index, id snapshot.ResourceID, older, newer string) bool {
	key := [2]snapshot.API{id.At(older), id.At(newer)}
	if _, known := d[key]; !known {
		for _, resource := range []*snapshot.Resource{x.Now.Resources[id], x.upgrade.Future.Resources[id]} {
			d[key] = d[key] || defaultsUnknownField(x, resource, older, newer)
		}
	}
	return d[key]
}

func defaultsUnknownField(x *index, resource *snapshot.Resource, older, newer string) bool {
	if !impact.HasSchemas(resource) || resource.CRD.Conversion == "Webhook" {
		return false
	}
	var schemas [2]apiextensions.JSONSchemaProps
	for i, version := range []string{older, newer} {
		digest := resource.Version(version).Schema
		if digest == "" {
			return false
		}
		// The schemas of a CRD that the target leaves alone may not be at hand. Its old version is then in no danger yet.
		if text, err := x.Schemas.Schema(digest); err != nil || json.Unmarshal(text, &schemas[i]) != nil {
			return false
		}
	}
	return hasDefaultBeyond(&schemas[1], &schemas[0])
}

// hasDefaultBeyond takes a nil older for a field that the older version lacks.
func hasDefaultBeyond(newer, older *apiextensions.JSONSchemaProps) bool {
	switch {
	case newer == nil:
		return false
	case older == nil && newer.Default != nil:
		return true
	case older == nil:
		older = &apiextensions.JSONSchemaProps{}
	case older.XPreserveUnknownFields != nil && *older.XPreserveUnknownFields:
		return false
	}
	for name, field := range newer.Properties {
		counterpart := elementOf(older)
		if known, found := older.Properties[name]; found {
			counterpart = &known
		}
		if hasDefaultBeyond(&field, counterpart) {
			return true
		}
	}
	return hasDefaultBeyond(elementOf(newer), elementOf(older))
}

// elementOf is the schema of a list's items or of a map's values, or nil.
func elementOf(schema *apiextensions.JSONSchemaProps) *apiextensions.JSONSchemaProps {
	switch {
	case schema.Items != nil:
		return schema.Items.Schema
	case schema.AdditionalProperties != nil:
		return schema.AdditionalProperties.Schema
	}
	return nil
}

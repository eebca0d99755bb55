package files

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// validate applies those of the server's rules on which the surface depends, and returns
// the first fault. The server's own validator would bring CEL and most of an API server with it.
//
// A live CRD was accepted once, maybe under older rules, so its schemas are not judged.
func validate(crd *apiextensions.CustomResourceDefinition, isV1, live bool) *fieldError {
	if fault := validateNames(crd); fault != nil {
		return fault
	}
	if fault := validateVersions(&crd.Spec); fault != nil || live {
		return fault
	}
	spec := &crd.Spec
	prunes := spec.PreserveUnknownFields == nil || !*spec.PreserveUnknownFields
	for i, version := range spec.Versions {
		schema, path := version.Schema, versionPath(version.Name)+".schema.openAPIV3Schema"
		if spec.Validation != nil {
			if i > 0 {
				break
			}
			// Conversion lifts a schema that all versions share to the top, where v1beta1 has it.
			if schema = spec.Validation; !isV1 {
				path = "spec.validation.openAPIV3Schema"
			}
		}
		if schema == nil || schema.OpenAPIV3Schema == nil {
			if prunes && (isV1 || version.Served) {
				return &fieldError{path: path, detail: "is required"}
			}
		} else if fault := validateSchema(schema.OpenAPIV3Schema, field.NewPath(path), prunes); fault != nil {
			return fault
		}
	}
	return nil
}

func versionPath(name string) string { return "spec.versions[" + name + "]" }

const labelRule = "must be a lower-case DNS label that starts with a letter"

func isLabel(name string) bool { return len(validation.IsDNS1035Label(name)) == 0 }

// rule is a condition on a field, with what to say if it does not hold.
type rule struct {
	holds        bool
	path, detail string
}

func firstBroken(rules ...rule) *fieldError {
	for _, r := range rules {
		if !r.holds {
			return &fieldError{path: r.path, detail: r.detail}
		}
	}
	return nil
}

func validateNames(crd *apiextensions.CustomResourceDefinition) *fieldError {
	spec, names := &crd.Spec, &crd.Spec.Names
	strategy := spec.Conversion.Strategy
	return firstBroken(
		rule{strings.Contains(spec.Group, ".") && len(validation.IsDNS1123Subdomain(spec.Group)) == 0, "spec.group", "must be a lower-case domain with at least one dot"},
		rule{isLabel(names.Plural), "spec.names.plural", labelRule},
		rule{isLabel(strings.ToLower(names.Kind)), "spec.names.kind", "must be letters and digits, and start with a letter"},
		rule{isLabel(names.Singular), "spec.names.singular", labelRule},
		rule{!slices.ContainsFunc(names.ShortNames, func(name string) bool { return !isLabel(name) }), "spec.names.shortNames", "each " + labelRule},
		rule{crd.Name == names.Plural+"."+spec.Group, "metadata.name", "must be spec.names.plural, a dot and spec.group"},
		rule{spec.Scope == apiextensions.NamespaceScoped || spec.Scope == apiextensions.ClusterScoped, "spec.scope", "must be Namespaced or Cluster"},
		rule{strategy == apiextensions.NoneConverter || strategy == apiextensions.WebhookConverter, "spec.conversion.strategy", "must be None or Webhook"},
	)
}

func validateVersions(spec *apiextensions.CustomResourceDefinitionSpec) *fieldError {
	seen, storage := map[string]bool{}, ""
	for _, version := range spec.Versions {
		path := versionPath(version.Name)
		if fault := firstBroken(
			rule{isLabel(version.Name), path + ".name", labelRule},
			rule{!seen[version.Name], path + ".name", "is listed twice"},
			rule{!version.Storage || storage == "", path + ".storage", "is also set on " + storage + ", and exactly one version may have it"},
			rule{version.Schema == nil || spec.Validation == nil, path + ".schema", "may not be set along with spec.validation"},
			rule{version.Subresources == nil || spec.Subresources == nil, path + ".subresources", "may not be set along with spec.subresources"},
			rule{len(version.AdditionalPrinterColumns) == 0 || len(spec.AdditionalPrinterColumns) == 0, path + ".additionalPrinterColumns", "may not be set along with spec.additionalPrinterColumns"},
			rule{version.Deprecated || version.DeprecationWarning == nil, path + ".deprecationWarning", "needs deprecated: true"},
		); fault != nil {
			return fault
		}
		if seen[version.Name] = true; version.Storage {
			storage = version.Name
		}
	}
	return firstBroken(
		rule{len(spec.Versions) > 0, "spec.versions", "must list at least one version"},
		rule{storage != "", "spec.versions", "exactly one version must have storage: true"},
		rule{len(spec.Versions) > 0 && spec.Version == spec.Versions[0].Name, "spec.version", "must be the first of spec.versions"},
	)
}

// validateSchema requires a structural schema of a CRD that prunes. One that does not may hold nearly anything.
func validateSchema(schema *apiextensions.JSONSchemaProps, path *field.Path, prunes bool) *fieldError {
	if !prunes {
		return nil
	}
	if fault := validateTypes(schema, path); fault != nil {
		return fault
	}
	shape, err := structural.NewStructural(schema)
	if err != nil {
		return &fieldError{path: path.String(), detail: err.Error()}
	}
	if faults := structural.ValidateStructural(path, shape); len(faults) > 0 {
		// The library's own text would quote the value.
		return &fieldError{path: faults[0].Field, detail: fmt.Sprintf("%s: %s", strings.ToLower(faults[0].Type.String()), faults[0].Detail)}
	}
	return nil
}

// validateTypes makes the checks that the structural ones lack, or make without naming the field.
func validateTypes(schema *apiextensions.JSONSchemaProps, path *field.Path) *fieldError {
	switch {
	case !slices.Contains([]string{"", "object", "array", "string", "integer", "number", "boolean"}, schema.Type):
		return &fieldError{path: path.Child("type").String(), detail: "must be object, array, string, integer, number or boolean"}
	case schema.Ref != nil:
		return &fieldError{path: path.Child("$ref").String(), detail: "is not supported"}
	case schema.Items != nil && len(schema.Items.JSONSchemas) > 0:
		return &fieldError{path: path.Child("items").String(), detail: "must be one schema, not a list"}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		if fault := validateTypes(&property, path.Child("properties").Key(name)); fault != nil {
			return fault
		}
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		if fault := validateTypes(schema.Items.Schema, path.Child("items")); fault != nil {
			return fault
		}
	}
	if more := schema.AdditionalProperties; more != nil && more.Schema != nil {
		return validateTypes(more.Schema, path.Child("additionalProperties"))
	}
	return nil
}

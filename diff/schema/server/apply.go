package server

import (
	"errors"
	"strings"

	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	smd "sigs.k8s.io/structured-merge-diff/v7/schema"
	"sigs.k8s.io/structured-merge-diff/v7/typed"
)

// Apply says why server-side apply could not read a live object by this version's types. It does so at the
// version of the request and at that of each field manager, and neither prunes nor ratchets.
func (v *Version) Apply(live Object) []Violation {
	objectType, err := v.applyType()
	if err != nil {
		return nil // the server then deduces the types, and any object fits those
	}
	var options []typed.ValidationOptions
	if v.release >= appliedDuplicates {
		options = append(options, typed.AllowDuplicates)
	}
	_, err = objectType.FromUnstructured(live, options...)
	errs, _ := errors.AsType[typed.ValidationErrors](err)
	var violations []Violation
	for _, err := range errs {
		path, node := v.locate(err.Path)
		constraint := "has an item that lacks its keys"
		switch {
		case strings.HasPrefix(err.ErrorMessage, "expected "):
			constraint = typeConstraint(node)
		case strings.HasPrefix(err.ErrorMessage, "duplicate entries"):
			constraint = duplicateItem
		case strings.HasPrefix(err.ErrorMessage, "field not declared"):
			constraint = "is not in the schema of " + v.Name + ", which managedFields name"
		}
		violations = append(violations, Violation{Field: path, Constraint: constraint})
	}
	return tidy(violations)
}

func (v *Version) compileApplyType() (typed.ParseableType, error) {
	if v.shape == nil {
		return typed.DeducedParseableType, nil
	}
	const name = "object"
	root := v.shape.DeepCopy().Unfold().ToKubeOpenAPI()
	declareMetadata(root, true)
	types, err := schemaconv.ToSchemaFromOpenAPI(map[string]*spec.Schema{name: root}, !v.prunes)
	if err != nil {
		return typed.ParseableType{}, err
	}
	parser := typed.Parser{Schema: smd.Schema{Types: types.Types}}
	return parser.Type(name), nil
}

// declareMetadata adds the fields that each resource has, embedded ones too. No CRD can change their types.
func declareMetadata(node *spec.Schema, isRoot bool) {
	if node == nil {
		return
	}
	for name, property := range node.Properties {
		declareMetadata(&property, false)
		node.Properties[name] = property
	}
	if node.Items != nil {
		declareMetadata(node.Items.Schema, false)
	}
	if node.AdditionalProperties != nil {
		declareMetadata(node.AdditionalProperties.Schema, false)
	}
	if embedded, _ := node.Extensions.GetBool("x-kubernetes-embedded-resource"); embedded || isRoot {
		node.SetProperty("apiVersion", *spec.StringProperty())
		node.SetProperty("kind", *spec.StringProperty())
		node.SetProperty("metadata", *new(spec.Schema).Typed("object", ""))
	}
}

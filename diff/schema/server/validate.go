package server

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

// Create says why creating an object would be refused. Unknown fields are pruned, and not held against it.
func (v *Version) Create(ctx context.Context, object Object) []Violation {
	return tidy(v.create(ctx, object))
}

func (v *Version) create(ctx context.Context, object Object) []Violation {
	object = v.Decode(object)
	if v.hasStatus() {
		delete(object, "status")
	}
	errs := validation.ValidateCustomResource(nil, object, v.validator)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, v.shape, object)...)
	return v.finish(ctx, errs, object, nil)
}

// CreateStrictly is Create as kubectl asks for it, which refuses unknown fields too.
// It lets a value pass that a deployer has yet to fill in.
func (v *Version) CreateStrictly(ctx context.Context, manifest Object) []Violation {
	manifest = runtime.DeepCopyJSON(manifest)
	var violations []Violation
	if v.prunes {
		pruned := runtime.DeepCopyJSON(manifest)
		pruning.Prune(pruned, v.shape, true)
		for _, path := range v.Missing(manifest, pruned) {
			violations = append(violations, Violation{Field: path, Constraint: unknownField})
		}
	}
	violations = append(violations, v.coerceMetadata(manifest)...)
	placeholders := v.placeholders(manifest)
	for _, violation := range v.create(ctx, manifest) {
		if !placeholders[violation.Field] {
			violations = append(violations, violation)
		}
	}
	return tidy(violations)
}

// coerceMetadata judges the metadata of a manifest and of the resources embedded in it, and names the manifest.
func (v *Version) coerceMetadata(manifest Object) []Violation {
	const malformed = "is not valid metadata: names, labels and annotations must be strings"
	metadata, _, unknown, err := objectmeta.GetObjectMetaWithOptions(manifest, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return []Violation{{Field: ".metadata", Constraint: malformed}}
	}
	if metadata != nil && metadata.Name == "" && metadata.GenerateName != "" {
		(&unstructured.Unstructured{Object: manifest}).SetName(metadata.GenerateName + "xxxxx")
	}
	fault, embedded := objectmeta.CoerceWithOptions(nil, manifest, v.shape, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	var violations []Violation
	if fault != nil {
		path, _ := v.locate(fault.Field)
		violations = append(violations, Violation{Field: path, Constraint: malformed})
	}
	for _, name := range append(unknown, embedded...) {
		path, _ := v.locate(name)
		violations = append(violations, Violation{Field: path, Constraint: unknownField})
	}
	return violations
}

// Label says why a patch that adds a label to a live object would be refused.
func (v *Version) Label(ctx context.Context, live Object) []Violation {
	patched := v.Decode(live)
	labelled := unstructured.Unstructured{Object: patched}
	labels := map[string]string{"recorder.invalid/trial": "label"}
	maps.Copy(labels, labelled.GetLabels())
	labelled.SetLabels(labels)
	if v.hasStatus() {
		delete(patched, "status")
		if status, found := live["status"]; found {
			patched["status"] = status
		}
	}

	var options []validation.ValidationOption
	var ruleOptions []cel.Option
	if v.release >= ratcheting && v.shape != nil {
		unchanged := common.NewCorrelatedObject(patched, live, &model.Structural{Structural: v.shape})
		options = append(options, validation.WithRatcheting(unchanged))
		ruleOptions = append(ruleOptions, cel.WithRatcheting(unchanged))
	}
	errs := validation.ValidateCustomResourceUpdate(nil, patched, live, v.validator, options...)
	if len(listtype.ValidateListSetsAndMaps(nil, v.shape, live)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, v.shape, patched)...)
	}
	if v.release < equalNulls {
		// In the CEL of these releases, an object with a null field equals nothing, so self == oldSelf fails.
		live = v.withoutNulls(live)
	}
	return tidy(v.finish(ctx, errs, patched, live, ruleOptions...))
}

// finish makes the checks that a create and an update share. The old object is nil for a create.
func (v *Version) finish(ctx context.Context, errs field.ErrorList, object Object, old any, options ...cel.Option) []Violation {
	errs = append(errs, objectmeta.Validate(ctx, nil, object, v.shape, false)...)
	violations := v.validateScale(object)
	for _, err := range errs {
		violations = append(violations, v.schemaViolation(err))
	}
	if !slices.ContainsFunc(errs, stopsRules) {
		failures, _ := v.rules().Validate(ctx, nil, v.shape, object, old, celconfig.RuntimeCELCostBudget, options...)
		for _, err := range failures {
			violations = append(violations, v.ruleViolation(err))
		}
	}
	return violations
}

// stopsRules reports whether an error keeps the server from running CEL rules, whose costs count on these constraints.
func stopsRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}

func (v *Version) validateScale(object Object) []Violation {
	fields := func(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }
	var violations []Violation
	for _, path := range []string{v.Scale.SpecReplicas, v.Scale.StatusReplicas} {
		replicas, _, err := unstructured.NestedInt64(object, fields(path)...)
		if path != "" && (err != nil || replicas < 0 || replicas > math.MaxInt32) {
			violations = append(violations, Violation{Field: path, Constraint: "must be a count of replicas, for the scale subresource"})
		}
	}
	if path := v.Scale.LabelSelector; path != "" {
		if _, _, err := unstructured.NestedString(object, fields(path)...); err != nil {
			violations = append(violations, Violation{Field: path, Constraint: "must be a string, for the scale subresource"})
		}
	}
	return violations
}

package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	conversions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/structured-merge-diff/v7/typed"

	"recorder/snapshot"
)

// Object is a custom resource as the API server decodes it: whole numbers are int64.
type Object = map[string]any

// ErrNotStructural is returned for a schema that the API server could not prune by.
var ErrNotStructural = errors.New("its schema is not structural")

// Version is one version of a custom resource, as a release serves it. It is safe for concurrent use.
type Version struct {
	snapshot.Version
	apiVersion string
	release    snapshot.Minor
	prunes     bool
	// shape is nil for a legacy version with no schema, or with one that is not structural.
	shape     *structural.Structural
	validator validation.SchemaValidator
	// Rules and types are costly to compile, and many versions are only pruned by.
	rules     func() *cel.Validator
	applyType func() (typed.ParseableType, error)
}

// Schemas gives the JSON of a schema.
type Schemas interface {
	Schema(snapshot.Digest) ([]byte, error)
}

// NewVersion prepares one version of a CRD.
func NewVersion(resource *snapshot.Resource, name string, schemas Schemas, release snapshot.Minor) (*Version, error) {
	v := &Version{
		Version:    resource.Version(name),
		apiVersion: resource.Group + "/" + name,
		release:    release,
		prunes:     !resource.CRD.KeepsUnknownFields,
	}
	props, err := parseSchema(v.Schema, schemas)
	if err != nil {
		return nil, err
	}
	dropUnsupported(props, release)
	snapshot.EditSchema(props, markRules)
	if props != nil {
		v.shape, err = structural.NewStructural(props)
		if err != nil {
			return nil, ErrNotStructural
		}
	}
	if v.shape == nil || len(structural.ValidateStructural(nil, v.shape)) > 0 {
		if v.prunes {
			return nil, ErrNotStructural
		}
		v.shape = nil
	}
	if v.prunes {
		if err := defaulting.PruneDefaults(v.shape); err != nil {
			return nil, fmt.Errorf("its defaults are not valid: %w", err)
		}
	}
	v.validator, _, err = validation.NewSchemaValidatorForVersion(props, compatibility(release))
	if err != nil {
		return nil, err
	}
	v.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(v.shape, true, celconfig.PerCallLimit) })
	v.applyType = sync.OnceValues(v.compileApplyType)
	return v, nil
}

// parseSchema returns nil for a version with no schema.
func parseSchema(digest snapshot.Digest, schemas Schemas) (*apiextensions.JSONSchemaProps, error) {
	if digest == "" {
		return nil, nil
	}
	schema, err := schemas.Schema(digest)
	if err != nil {
		return nil, err
	}
	var external v1.JSONSchemaProps
	if err := json.Unmarshal(schema, &external); err != nil {
		return nil, err
	}
	var internal apiextensions.JSONSchemaProps
	return &internal, conversions.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil)
}

func (v *Version) hasStatus() bool { return slices.Contains(v.Subresources, "status") }

// Convert returns a copy of an object as conversion None leaves it: under this version's name, and pruned.
func (v *Version) Convert(object Object) Object {
	object = runtime.DeepCopyJSON(object)
	object["apiVersion"] = v.apiVersion
	if v.prunes {
		pruning.Prune(object, v.shape, true)
		defaulting.PruneNonNullableNullsWithoutDefaults(object, v.shape)
	}
	_ = objectmeta.Coerce(nil, object, v.shape, false, true) // it drops what it would otherwise fail on
	return object
}

// Decode returns a copy of an object as it is read from storage or from a request: pruned, and defaulted.
func (v *Version) Decode(object Object) Object {
	object = v.Convert(object)
	defaulting.Default(object, v.shape)
	return object
}

package schema_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	conversions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"pgregory.net/rapid"

	"recorder/diff/schema"
)

// server treats objects as kube-apiserver does, with its own code.
type server struct {
	schema.Schema
	props     *props
	structure *structural.Structural
	validator validation.SchemaValidator
	rules     *cel.Validator
}

// serve returns nil for a schema that the API server would refuse.
func serve(t *rapid.T, spec *props, keepsUnknown bool) *server {
	root := &props{Type: "object", Properties: map[string]props{"spec": *spec}}
	var internal apiextensions.JSONSchemaProps
	if err := conversions.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(root, &internal, nil); err != nil {
		t.Fatal(err)
	}
	crd := apiextensions.CustomResourceDefinition{
		Spec: apiextensions.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensions.ClusterScoped, PreserveUnknownFields: new(false),
			Names: apiextensions.CustomResourceDefinitionNames{Plural: "things", Singular: "thing", Kind: "Thing",
				ListKind: "ThingList"},
			Versions:   []apiextensions.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true}},
			Validation: &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &internal},
		},
		Status: apiextensions.CustomResourceDefinitionStatus{StoredVersions: []string{"v1"}},

		Name: "things.example.com"}
	s := &server{JSON: marshal(t, root), KeepsUnknownFields: keepsUnknown, props: spec}
	defaultsWithoutPruning := keepsUnknown && bytes.Contains(s.JSON, []byte(`"default"`))
	if defaultsWithoutPruning || len(crdvalidation.ValidateCustomResourceDefinition(context.Background(), &crd)) > 0 {
		return nil
	}
	var err error
	s.structure, err = structural.NewStructural(&internal)
	if err != nil {
		t.Fatal(err)
	}
	s.validator, _, err = validation.NewSchemaValidator(&internal)
	if err != nil {
		t.Fatal(err)
	}
	s.rules = cel.NewValidator(s.structure, true, celconfig.PerCallLimit)
	return s
}

func marshal(t rapid.TB, v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// store returns the object as it would be stored, or why it is refused.
func (s *server) store(object map[string]any) (map[string]any, error) {
	object = runtime.DeepCopyJSON(object)
	if !s.KeepsUnknownFields {
		pruning.Prune(object, s.structure, true)
		defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structure)
	}
	defaulting.Default(object, s.structure)
	errs := slices.Concat(
		validation.ValidateCustomResource(nil, object, s.validator),
		objectmeta.Validate(context.Background(), nil, object, s.structure, false),
		listtype.ValidateListSetsAndMaps(nil, s.structure, object),
	)
	if len(errs) == 0 {
		errs, _ = s.rules.Validate(context.Background(), nil, s.structure, object, nil, celconfig.RuntimeCELCostBudget)
	}
	return object, errs.ToAggregate()
}

// contains reports whether whole has everything that part has.
func contains(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		object, ok := whole.(map[string]any)
		for name, field := range part {
			if kept, found := object[name]; !found || !contains(kept, field) {
				return false
			}
		}
		return ok
	case []any:
		list, ok := whole.([]any)
		return ok && slices.EqualFunc(list, part, contains)
	}
	return whole == part
}

// findHarm stores random objects on from, and describes the first that to refuses or cuts down.
func findHarm(t *rapid.T, d dice, from, to *server) (harm string, stored int) {
	for range 40 {
		object, err := from.store(map[string]any{"spec": d.object(from.props, 4)})
		if err != nil {
			continue
		}
		stored++
		if after, err := to.store(object); err != nil || !contains(after, object) {
			return fmt.Sprintf("%s became %s (error: %v)", marshal(t, object), marshal(t, after), err), stored
		}
	}
	return "", stored
}

// legalPair is a random schema and an edit of it, both of which the API server accepts.
func legalPair(t *rapid.T, d dice) (from, to *server) {
	for from == nil {
		if spec := d.schema(2); spec.Type == "object" {
			from = serve(t, &spec, d.IntN(10) == 0)
		}
	}
	for to == nil {
		spec := from.props.DeepCopy()
		for range 1 + d.IntN(3) {
			d.mutate(spec)
		}
		to = serve(t, spec, from.KeepsUnknownFields && d.flip())
	}
	if d.flip() {
		return to, from
	}
	return from, to
}

// setRapidFlag sets a flag unless the command line did.
func setRapidFlag(t *testing.T, name, value string) {
	if f := flag.Lookup(name); f.Value.String() == f.DefValue {
		if err := f.Value.Set(value); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCompatibleChangesLeaveStoredObjectsValidAndWhole(t *testing.T) {
	setRapidFlag(t, "rapid.seed", "1")
	setRapidFlag(t, "rapid.checks", "2000")
	setRapidFlag(t, "rapid.nofailfile", "true")
	var compatible, objects, breaking, confirmed int
	rapid.Check(t, func(t *rapid.T) {
		// rapid favours small numbers, so it takes two to keep the seeds distinct.
		d := dice{rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))}
		from, to := legalPair(t, d)
		result, err := schema.Compare(from.Schema, to.Schema)
		if err != nil {
			t.Fatal(err)
		}
		harm, stored := findHarm(t, d, from, to)
		switch {
		case result.Breaking() && harm != "":
			confirmed++
			fallthrough
		case result.Breaking():
			breaking++
		case harm != "":
			t.Fatalf("called compatible: %v\nfrom %s (keeps unknown: %t)\nto   %s (keeps unknown: %t)\nbut %s",
				result.Changes, from.JSON, from.KeepsUnknownFields, to.JSON, to.KeepsUnknownFields, harm)
		case len(result.Changes) > 0 && stored > 0:
			compatible++
			objects += stored
		}
	})
	t.Logf("%d compatible edits held for %d objects; of %d breaking edits, %d harmed an object", compatible, objects, breaking, confirmed)
	if !t.Failed() && (compatible < 300 || objects < 5000 || confirmed < 300) {
		t.Error("too few cases of one kind for the test to mean much")
	}
}

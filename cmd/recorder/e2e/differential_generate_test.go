//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
)

type props = v1.JSONSchemaProps

// No generated value equals a default, so whoever sees one knows that nobody wrote it.
const (
	defaultText   = "filled"
	defaultNumber = 3
)

// dice makes random schemas, edits and objects.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func raw(value any) *v1.JSON {
	text, _ := json.Marshal(value) // only plain values come here
	return &v1.JSON{Raw: text}
}

func listOf(item props) props {
	return props{Type: "array", MaxItems: new(int64(8)), Items: &v1.JSONSchemaPropsOrArray{Schema: &item}}
}

func (d dice) rootSchema() *props {
	return &props{Type: "object", Properties: map[string]props{"spec": d.objectSchema(2), "status": d.objectSchema(0)}}
}

func (d dice) objectSchema(depth int) props {
	node := props{Type: "object", Properties: map[string]props{}}
	for _, name := range []string{"a", "b", "c", "d"}[:2+d.IntN(3)] {
		node.Properties[name] = d.fieldSchema(depth)
	}
	return node
}

func (d dice) fieldSchema(depth int) props {
	text := props{Type: "string", MaxLength: new(int64(20))}
	if depth > 0 && d.oneIn(2) {
		keyed := d.objectSchema(depth - 1)
		keyed.Properties["name"], keyed.Required = text, []string{"name"}
		values := &v1.JSONSchemaPropsOrBool{Allows: true, Schema: new(pick(d, text, d.objectSchema(0)))}
		return pick(d, d.objectSchema(depth-1), listOf(keyed), listOf(text),
			props{Type: "object", MaxProperties: new(int64(8)), AdditionalProperties: values},
			props{Type: "object", XPreserveUnknownFields: new(true)})
	}
	node := pick(d, text, text, props{Type: "integer"}, props{Type: "integer"}, props{Type: "boolean"}, props{XIntOrString: true})
	node.Nullable = d.oneIn(8)
	if d.oneIn(6) {
		giveDefault(&node)
	}
	return node
}

func giveDefault(node *props) {
	switch node.Type {
	case "string":
		node.Default = raw(defaultText)
	case "integer":
		node.Default = raw(defaultNumber)
	}
}

func (d dice) value(node props) any {
	switch {
	case node.Nullable && d.oneIn(3):
		return nil
	case node.Type == "string":
		return pick(d, "red", "green", "blue", "10.0.0.1", "ultramarine")
	case node.Type == "integer":
		return pick[int64](d, 0, 1, 2, 4, 5, 9, 1<<33)
	case node.Type == "boolean":
		return d.oneIn(2)
	case node.XIntOrString:
		return pick[any](d, 8, "red")
	case node.Type == "array":
		items := []any{}
		for range d.IntN(4) {
			items = append(items, d.value(*node.Items.Schema))
		}
		return items
	}
	object := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(node.Properties)) {
		if slices.Contains(node.Required, name) || !d.oneIn(4) {
			object[name] = d.value(node.Properties[name])
		}
	}
	for _, key := range []string{"a", "team.example/lead"} {
		if node.AdditionalProperties != nil && d.oneIn(2) {
			object[key] = d.value(*node.AdditionalProperties.Schema)
		} else if node.XPreserveUnknownFields != nil && d.oneIn(2) {
			object[key] = pick[any](d, "red", 4)
		}
	}
	return object
}

// edit changes one random place in a schema.
func (d dice) edit(node *props, depth int) {
	names := slices.Sorted(maps.Keys(node.Properties))
	switch {
	case depth == 0 && d.oneIn(8):
		node.XValidations = append(node.XValidations, v1.ValidationRule{Rule: pick(d, "has(self.spec.a)", "!has(self.spec.b)")})
	case depth == 0:
		name := pick(d, "spec", "spec", "spec", "spec", "status")
		d.editProperty(node, name, depth)
	case len(names) > 0 && !d.oneIn(4):
		d.editProperty(node, pick(d, names...), depth)
	case node.Items != nil && d.oneIn(3):
		d.edit(node.Items.Schema, depth+1)
	case node.AdditionalProperties != nil && !d.oneIn(3):
		d.edit(node.AdditionalProperties.Schema, depth+1)
	default:
		pick(d, d.editsOf(node, names)...)()
	}
}

func (d dice) editProperty(node *props, name string, depth int) {
	property := node.Properties[name]
	d.edit(&property, depth+1)
	node.Properties[name] = property
}

func (d dice) editsOf(node *props, names []string) []func() {
	rule := func(rules ...string) func() {
		return func() { node.XValidations = append(node.XValidations, v1.ValidationRule{Rule: pick(d, rules...)}) }
	}
	retype := func() {
		*node = pick(d, props{Type: "string"}, props{Type: "integer"}, props{Type: "object"}, listOf(props{Type: "string"}))
	}
	scalar := []func(){retype, func() { giveDefault(node) }, func() { node.Nullable = !node.Nullable }}
	switch {
	case node.Type == "string":
		return append(scalar,
			func() { node.Enum = []v1.JSON{*raw("red"), *raw("blue"), *raw(defaultText)} },
			func() { node.Pattern = "^[a-r]+$" },
			func() { node.MaxLength = new(int64(6)) },
			func() { node.Format = pick(d, "ipv4", "k8s-short-name") },
			rule("self != 'green'", "self == oldSelf", "self != oldSelf", "!isIP(self)", "int(self) > 0"))
	case node.Type == "integer":
		return append(scalar,
			func() { node.Maximum = new(4.0) },
			func() { node.Minimum = new(1.0) },
			func() { node.Format = "int32" },
			rule("self < 5", "self >= oldSelf", "10 / self > 0"))
	case node.Type == "array" && node.Items.Schema.Type == "object":
		return []func(){retype, rule("size(self) != 1"),
			func() { node.XListType, node.XListMapKeys = new("map"), []string{"name"} },
			func() { node.XListType, node.XListMapKeys = new("map"), []string{"name"} }}
	case node.Type == "array":
		return []func(){retype, rule("self.all(item, item != 'red')"),
			func() { node.XListType = new("set") },
			func() { node.MaxItems = new(int64(2)) }}
	case len(names) > 0:
		name := pick(d, names...)
		remove := func() { delete(node.Properties, name) }
		return []func(){remove, remove, remove, rule("has(self."+name+")", "self == oldSelf"),
			func() { node.Required = append(node.Required, name) },
			func() { node.OneOf = []props{{Required: []string{"a"}}, {Required: []string{"b"}}} },
			func() { node.Properties["e"] = props{Type: "string", Default: raw(defaultText)} }}
	case node.Type == "object":
		return []func(){
			func() { *node = props{Type: "object", Properties: map[string]props{"a": {Type: "string"}}} },
			func() { node.MinProperties = new(int64(1)) }}
	}
	return scalar
}

func (d dice) edited(schema *props, edits int) *props {
	schema = schema.DeepCopy()
	for range edits {
		d.edit(schema, 0)
	}
	return schema
}

// upgrade makes a CRD and its successor, on one of the routes that operators take.
func (d dice) upgrade(number int) (before, after v1.CustomResourceDefinition) {
	var subresources *v1.CustomResourceSubresources
	if !d.oneIn(4) {
		subresources = &v1.CustomResourceSubresources{Status: &v1.CustomResourceSubresourceStatus{}}
	}
	version := func(name string, schema *props) v1.CustomResourceDefinitionVersion {
		return v1.CustomResourceDefinitionVersion{
			Name: name, Served: true, Subresources: subresources, Schema: &v1.CustomResourceValidation{OpenAPIV3Schema: schema},
		}
	}
	crd := func(versions ...v1.CustomResourceDefinitionVersion) v1.CustomResourceDefinition {
		versions[0].Storage = true
		plural := fmt.Sprintf("loaf%ds", number)
		return v1.CustomResourceDefinition{
			APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition",
			Name: plural + ".bakery.test",
			Spec: v1.CustomResourceDefinitionSpec{
				Group: "bakery.test", Scope: v1.NamespaceScoped, Versions: versions,
				Names: v1.CustomResourceDefinitionNames{Plural: plural, Kind: fmt.Sprintf("Loaf%d", number)},
			},
		}
	}
	old := d.rootSchema()
	next := d.edited(old, 1+d.IntN(3))
	switch d.IntN(6) {
	case 0: // a new storage version
		return crd(version("v1", old)), crd(version("v2", next), version("v1", d.edited(old, d.IntN(2))))
	case 1: // two versions, which drift apart
		return crd(version("v1", old), version("v2", old)), crd(version("v1", next), version("v2", d.edited(old, 2)))
	case 2: // the version that wrote the objects is switched off
		retired := version("v1", old)
		retired.Served = false
		return crd(version("v1", old)), crd(version("v2", next), retired)
	}
	return crd(version("v1", old)), crd(version("v1", next))
}

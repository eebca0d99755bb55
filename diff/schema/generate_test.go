package schema_test

import (
	"maps"
	"math/rand/v2"
	"slices"

	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
)

type props = v1.JSONSchemaProps

// dice makes schemas and objects from so few names and values that they often collide.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func maybe[T any](d dice, choices ...T) *T {
	if d.IntN(3) == 0 {
		return nil
	}
	return new(pick(d, choices...))
}

func (d dice) flip() bool   { return d.IntN(2) == 0 }
func (d dice) name() string { return pick(d, "a", "b", "c") }

func (d dice) schema(depth int) props {
	kinds := []string{"string", "integer", "number", "int-or-string", "any", "object", "object", "object", "map", "array", "array"}
	if depth == 0 {
		kinds = kinds[:5]
	}
	var s props
	switch kind := pick(d, kinds...); kind {
	case "int-or-string":
		s.XIntOrString = true
	case "any":
		s.XPreserveUnknownFields = new(true)
	case "object":
		s = props{Type: kind, Properties: map[string]props{d.name(): d.schema(depth - 1), d.name(): d.schema(depth - 1)}}
	case "map":
		s = props{Type: "object", AdditionalProperties: &v1.JSONSchemaPropsOrBool{Allows: true, Schema: new(d.schema(depth - 1))}}
	case "array":
		s = props{Type: kind, Items: &v1.JSONSchemaPropsOrArray{Schema: new(d.schema(depth - 1))}}
		if d.flip() {
			s.Items.Schema = &props{Type: "object", Properties: map[string]props{d.name(): d.schema(0)}}
		}
	default:
		s.Type = kind
	}
	for range d.IntN(4) {
		d.edit(&s)
	}
	return s
}

// mutate edits one schema somewhere in s.
func (d dice) mutate(s *props) {
	switch deeper := d.IntN(5) < 2; {
	case deeper && len(s.Properties) > 0:
		name := pick(d, slices.Sorted(maps.Keys(s.Properties))...)
		field := s.Properties[name]
		d.mutate(&field)
		s.Properties[name] = field
	case deeper && s.Items != nil:
		d.mutate(s.Items.Schema)
	case deeper && s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		d.mutate(s.AdditionalProperties.Schema)
	default:
		d.edit(s)
	}
}

// edit gives one keyword of s a new value, or removes it.
func (d dice) edit(s *props) {
	pick(d, append(d.editsByType(s), func() { s.Nullable = !s.Nullable })...)()
}

func (d dice) editsByType(s *props) []func() {
	size := maybe[int64](d, 0, 1, 2, 3)
	raw := func(choices ...string) v1.JSON { return v1.JSON{Raw: []byte(pick(d, choices...))} }
	values := func(choices ...string) func() {
		return func() {
			if d.flip() {
				s.Default = maybe(d, raw(choices...))
				return
			}
			s.Enum = pick(d, nil, append(s.Enum, raw(choices...)), []v1.JSON{raw(choices...), raw(choices...)})
		}
	}
	retype := func() {
		s.Type = pick(d, "string", "integer", "number", "")
		s.XIntOrString = s.Type == ""
	}
	rule := func(choices ...string) func() {
		return func() {
			s.XValidations = pick(d, nil, append(s.XValidations, v1.ValidationRule{Rule: pick(d, choices...)}))
		}
	}
	preserve := func() { s.XPreserveUnknownFields = maybe(d, true) }
	switch s.Type {
	case "string":
		return []func(){
			retype, values(`""`, `"x"`, `"xy"`),
			func() { s.MinLength = size },
			func() { s.MaxLength = size },
			func() { s.Pattern = pick(d, "", "^x", "y$") },
			func() { s.Format = pick(d, "", "ipv4", "date", "password", "made-up", "k8s-short-name") },
		}
	case "integer", "number":
		return []func(){
			retype, values("0", "1", "2"), rule("type(self) == int", "self > 0"),
			func() { s.Minimum, s.ExclusiveMinimum = maybe[float64](d, -1, 0, 2), d.flip() },
			func() { s.Maximum, s.ExclusiveMaximum = maybe[float64](d, 0, 2, 4), d.flip() },
			func() { s.MultipleOf = maybe[float64](d, 1, 2, 3, 4) },
			func() { s.Format = pick(d, "", "int32", "int64", "float", "double") },
		}
	case "array":
		return []func(){
			preserve, preserve, preserve, rule("self.all(x, !has(x.a))", "self.all(x, has(x.b) ? false : true)"),
			func() { s.MinItems = size },
			func() { s.MaxItems = size },
			func() { s.XListType = maybe(d, "atomic", "set") },
		}
	case "object":
		a, b := "has(self."+d.name()+")", "has(self."+d.name()+")"
		add := func() {
			if name := d.name(); s.AdditionalProperties == nil {
				s.Properties = maps.Collect(maps.All(s.Properties))
				s.Properties[name] = d.schema(d.IntN(2))
				if d.IntN(4) == 0 {
					s.Required = append(s.Required, name)
				}
			}
		}
		return []func(){
			preserve, add, add, add, values("{}"),
			rule("!"+a, "!"+a+" || "+b, "!("+a+" && "+b+")", a+" ? "+b+" : true", "!"+a+" == "+b, "(!"+a+") == ("+b+")"),
			func() { delete(s.Properties, d.name()) },
			func() { s.Required = pick(d, nil, []string{d.name()}) },
			func() { s.MinProperties = size },
			func() { s.MaxProperties = size },
			func() { s.XEmbeddedResource = d.IntN(3) == 0 },
			func() { s.OneOf = d.branches(s.OneOf) },
			func() { s.AnyOf = d.branches(s.AnyOf) },
			func() { s.AllOf = d.branches(s.AllOf) },
			func() { s.Not = maybe(d, d.branch()) },
			func() {
				s.Properties = nil
				s.AdditionalProperties = maybe(d, v1.JSONSchemaPropsOrBool{Allows: d.flip()},
					v1.JSONSchemaPropsOrBool{Allows: true, Schema: new(d.schema(0))})
			},
		}
	}
	return []func(){func() { *s = d.schema(1) }}
}

func (d dice) branches(old []props) []props {
	return pick(d, nil, append(old, d.branch()), []props{d.branch(), d.branch()}, old[:len(old)/2])
}

func (d dice) branch() props {
	has := func() props { return props{Required: []string{d.name()}} }
	return pick(d, has(), has(), props{Not: new(has())}, props{Not: &props{AnyOf: []props{has(), has()}}},
		props{MaxProperties: new(int64(1))})
}

// value makes something of roughly the right shape, which the server may still refuse or prune.
func (d dice) value(s *props, depth int) any {
	if s == nil {
		s = &props{}
	}
	typ := s.Type
	switch {
	case d.IntN(12) == 0:
		return nil
	case s.XIntOrString:
		typ = pick(d, "integer", "string")
	case typ == "" && depth > 0:
		typ = pick(d, "integer", "string", "object", "array")
	}
	switch typ {
	case "integer":
		return pick[int64](d, -1, 0, 1, 2, 3, 4, 6, 1<<40)
	case "number":
		return pick[any](d, int64(0), int64(2), int64(3), 0.5, 1e300)
	case "array":
		list := []any{}
		for range d.IntN(4) {
			if s.Items == nil {
				list = append(list, d.value(nil, depth-1))
			} else {
				list = append(list, d.value(s.Items.Schema, depth-1))
			}
		}
		return list
	case "object":
		return d.object(s, depth)
	}
	return pick(d, "", "x", "xy", "yyyy", "10.0.0.1", "2026-01-02")
}

func (d dice) object(s *props, depth int) map[string]any {
	object := map[string]any{}
	for _, name := range []string{"a", "b", "c"} {
		field, listed := s.Properties[name]
		if !listed && s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
			field = *s.AdditionalProperties.Schema
		}
		if d.flip() || slices.Contains(s.Required, name) {
			object[name] = d.value(&field, depth-1)
		}
	}
	if s.XEmbeddedResource {
		object["apiVersion"], object["kind"], object["metadata"] = "v1", "Thing", map[string]any{"name": "x"}
	}
	return object
}

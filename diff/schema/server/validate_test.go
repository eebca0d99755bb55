package server

import (
	"encoding/json"
	"strings"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"recorder/snapshot"
)

func asJSON(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// withField prepares a version whose .spec.x has the schema.
func withField(t *testing.T, schema string, release snapshot.Minor) *Version {
	t.Helper()
	text := asJSON(t, "{type: object, properties: {spec: {type: object, properties: {x: "+schema+"}}}}")
	resource := &snapshot.Resource{CRD: &snapshot.CRD{}, Versions: []snapshot.Version{{Name: "v1", Schema: "a"}}}
	version, err := NewVersion(resource, "v1", snapshot.Schemas{"a": text}, release)
	if err != nil {
		t.Fatal(err)
	}
	return version
}

func holding(t *testing.T, value string) Object {
	t.Helper()
	var object Object
	if err := kjson.Unmarshal(asJSON(t, "{apiVersion: /v1, kind: Pot, metadata: {name: a}, spec: {x: "+value+"}}"), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func joined(violations []Violation) string {
	var texts []string
	for _, violation := range violations {
		texts = append(texts, violation.String())
	}
	return strings.Join(texts, "; ")
}

func ruled(schema, rule string) string {
	return "{" + schema + ", x-kubernetes-validations: [{" + rule + "}]}"
}

const (
	keyedList = `{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
  items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer}}}}`
	mapOfObjects = `{type: object, additionalProperties: {type: object, properties: {size: {type: integer, maximum: 1}}}}`
)

func TestAViolationNamesTheFieldAndConstraintAndNoValue(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{`{type: string, enum: [a, b]}`, `SECRET`, `.spec.x must be one of "a", "b"`},
		{`{type: string, pattern: ^a}`, `SECRET`, `.spec.x must match '^a'`},
		{`{type: string, maxLength: 2}`, `SECRET`, `.spec.x may not be more than 2 bytes`},
		{`{type: string, format: ipv4}`, `SECRET`, `.spec.x must be of type string, in the format ipv4`},
		{`{type: integer}`, `SECRET`, `.spec.x must be of type integer`},
		{`{type: integer, multipleOf: 2}`, `77777`, `.spec.x must be a multiple of 2`},
		{`{x-kubernetes-int-or-string: true}`, `[SECRET]`, `.spec.x must be an integer or a string`},
		{`{type: array, maxItems: 1, items: {type: string}}`, `[a, SECRET]`, `.spec.x must have at most 1 item`},
		{`{type: array, x-kubernetes-list-type: set, items: {type: string}}`, `[SECRET, SECRET]`, `.spec.x has duplicate items`},
		{keyedList, `[{name: SECRET}, {name: SECRET}]`, `.spec.x has duplicate items`},
		{keyedList, `[{name: a}, {}, {}]`, `.spec.x has duplicate items; .spec.x[1].name is required`},
		{mapOfObjects, `{"SECRET.size[0] in body should SECRET": {size: 2}}`, `.spec.x{*}.size must be less than or equal to 1`},
		{mapOfObjects, `{SECRET: {colour: SECRET}}`, `.spec.x{*}.colour is not in the schema`},
		{`{type: string, not: {enum: [SECRET]}}`, `SECRET`, `.spec.x must not validate the schema (not)`},
		{
			`{type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}`,
			`{apiVersion: SECRET/a/b, kind: Pod}`, `.spec.x.apiVersion is not valid`,
		},
		{ruled("type: string", `rule: self == 'a', messageExpression: "'not ' + self"`), `SECRET`, `.spec.x fails the rule: self == 'a'`},
		{ruled("type: string", `rule: self == 'a', message: be a, reason: FieldValueDuplicate`), `SECRET`, `.spec.x fails the rule: be a`},
		{ruled("type: string", `rule: "{'a': true}[self]"`), `"SECRET\0SECRET"`, `.spec.x causes an error in the rule: {'a': true}[self]`},
		{
			`{type: object, additionalProperties: ` + ruled("type: integer", "rule: self < 1") + `}`,
			`{"SECRET].SECRET": 1}`, `.spec.x{*} fails the rule: self < 1`,
		},
		{`{type: string, pattern: ^a}`, `"${DOMAIN}"`, ``},
		{`{type: integer}`, `"ENC[AES256_GCM,data:a]"`, ``},
		{`{type: array, items: {type: integer}}`, `["${PORT}", SECRET]`, `.spec.x[1] must be of type integer`},
	} {
		if got := joined(withField(t, c.schema, 34).CreateStrictly(t.Context(), holding(t, c.value))); got != c.want {
			t.Errorf("%s against %s:\n got %s\nwant %s", c.value, c.schema, got, c.want)
		}
	}
}

func TestEachKeywordIsToldFromTheServersError(t *testing.T) {
	const list, object = "type: array, items: {type: string}, ", "type: object, additionalProperties: {type: string}, "
	for keyword, c := range map[string]struct{ schema, value, want string }{
		"enum":          {"type: string, enum: [a]", "b", `must be one of "a"`},
		"format":        {"type: string, format: ipv4", "b", "must be of type string, in the format ipv4"},
		"pattern":       {"type: string, pattern: ^a", "b", "must match '^a'"},
		"minLength":     {"type: string, minLength: 2", "a", "must be at least 2 characters"},
		"maxLength":     {"type: string, maxLength: 2", "abc", "may not be more than 2 bytes"},
		"minimum":       {"type: integer, minimum: 2", "1", "must be greater than or equal to 2"},
		"maximum":       {"type: integer, maximum: 2, exclusiveMaximum: true", "2", "must be less than 2"},
		"multipleOf":    {"type: integer, multipleOf: 2", "1", "must be a multiple of 2"},
		"minItems":      {list + "minItems: 2", "[a]", "must have at least 2 items"},
		"maxItems":      {list + "maxItems: 1", "[a, b]", "must have at most 1 item"},
		"minProperties": {object + "minProperties: 2", "{a: a}", "must have at least 2 items"},
		"maxProperties": {object + "maxProperties: 1", "{a: a, b: b}", "must have at most 1 item"},
		"required":      {"type: object, required: [a], properties: {a: {type: string}}", "{}", "is required"},
	} {
		got := withField(t, "{"+c.schema+"}", 34).Create(t.Context(), holding(t, c.value))
		if len(got) != 1 || got[0].Keyword != keyword || got[0].Constraint != c.want {
			t.Errorf("%s: got %#v, want %q", keyword, got, c.want)
		}
	}
}

func TestServerSideApplyNamesNoKeyOfAnItem(t *testing.T) {
	got := joined(withField(t, keyedList, 34).Apply(holding(t, `[{name: "SECRET\"].port", port: SECRET}]`)))
	if want := ".spec.x[*].port must be of type integer"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEachBehaviourStartsWithItsRelease(t *testing.T) {
	label := func(v *Version, object Object) []Violation { return v.Label(t.Context(), object) }
	create := func(v *Version, object Object) []Violation { return v.Create(t.Context(), object) }
	for name, c := range map[string]struct {
		schema, value string
		request       func(*Version, Object) []Violation
		from          snapshot.Minor
		refusedAfter  bool
	}{
		"rules are run":          {ruled("type: integer", "rule: self < 1"), `1`, create, 25, true},
		"duplicates are applied": {keyedList, `[{name: a}, {name: a}]`, (*Version).Apply, 29, false},
		"updates ratchet":        {`{type: integer, maximum: 1}`, `2`, label, 30, false},
		"nulls are equal": {
			ruled("type: object, properties: {a: {type: string, nullable: true}}", "rule: self == oldSelf"), `{a: null}`, label, 34, false,
		},
		"names have formats":   {`{type: string, format: k8s-short-name}`, `A`, create, 35, true},
		"numbers have formats": {`{type: integer, format: int32}`, `5000000000`, create, 36, true},
	} {
		for release, want := range map[snapshot.Minor]bool{c.from - 1: !c.refusedAfter, c.from: c.refusedAfter} {
			if got := c.request(withField(t, c.schema, release), holding(t, c.value)); len(got) > 0 != want {
				t.Errorf("%s: on %s got %q", name, release, joined(got))
			}
		}
	}
}

func TestARuleOverItsBudgetIsCutShort(t *testing.T) {
	schema := ruled("type: array, items: {type: integer}", `rule: "self.all(a, self.all(b, a == b))"`)
	many, _ := json.Marshal(make([]int, 1000))
	got := withField(t, schema, 34).Create(t.Context(), holding(t, string(many)))
	if len(got) != 1 || !got[0].CutShort || !strings.Contains(got[0].Constraint, "cost budget of the rule: self.all") {
		t.Errorf("got %+v", got)
	}
}

package schema_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"recorder/diff/schema"
)

// parse reads the members of a YAML flow mapping, with "x-" short for "x-kubernetes-".
func parse(tb testing.TB, members string) []byte {
	tb.Helper()
	text, err := yaml.YAMLToJSON([]byte("{" + strings.ReplaceAll(members, "x-", "x-kubernetes-") + "}"))
	if err != nil {
		tb.Fatal(err)
	}
	return text
}

func field(tb testing.TB, members string) schema.Schema {
	return schema.Schema{JSON: parse(tb, "properties: {x: {"+members+"}}")}
}

func check(t *testing.T, from, to schema.Schema, descriptions int, want ...string) {
	t.Helper()
	result, err := schema.Compare(from, to)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range result.Changes {
		got = append(got, map[bool]string{true: "!"}[c.Breaking]+c.Path+": "+c.Detail)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("changes (-want +got):\n%s", diff)
	}
	breaking := len(want) > 0 && want[0][0] == '!'
	if result.Descriptions != descriptions || result.Breaking() != breaking || result.Empty() != (len(want)+descriptions == 0) {
		t.Errorf("got %d descriptions, breaking %t, empty %t", result.Descriptions, result.Breaking(), result.Empty())
	}
}

func allEdits() []edit { return slices.Concat(sameSchemas(), fieldEdits(), valueEdits(), logicEdits()) }

func TestEachEditIsClassed(t *testing.T) {
	for _, e := range allEdits() {
		t.Run(e.name, func(t *testing.T) { check(t, field(t, e.from), field(t, e.to), 0, e.want...) })
	}
}

func TestSpellingIsNoChange(t *testing.T) {
	from := `{"maximum":1000,"pattern":"\u003c\\","default":{"a":1,"b":[2]},"enum":[1.0],"description":"\"}"}`
	to := ` { "description": "\u0022}", "enum": [ 1 ], "default": {"b": [2.0], "a": 1}, "pattern": "<\\", "maximum": 1e3 } `
	check(t, schema.Schema{JSON: []byte(from)}, schema.Schema{JSON: []byte(to)}, 0)
}

func TestDocumentationIsCountedByField(t *testing.T) {
	from := field(t, `description: a, title: a, properties: {a: {example: 1}, b: {x-validations: [{rule: r, message: a}]}}`)
	to := field(t, `description: b, title: b, properties: {a: {example: 2}, b: {x-validations: [{rule: r, message: b}]}}`)
	check(t, from, to, 3)
}

func TestTheRootIsAlwaysAResource(t *testing.T) {
	bare := schema.Schema{JSON: parse(t, ``)}
	spelled := schema.Schema{JSON: parse(t,
		`type: object, required: [metadata], properties: {apiVersion: {type: string}, metadata: {type: object}}`)}
	shortName := schema.Schema{JSON: parse(t, `properties: {metadata: {type: object, properties: {name: {type: string, maxLength: 9}}}}`)}
	check(t, bare, spelled, 0)
	check(t, spelled, bare, 0)
	check(t, bare, shortName, 0, "!.metadata.name: maxLength 9 added")
}

func TestTurningPruningOnIsReportedOnce(t *testing.T) {
	const tree = `properties: {spec: {type: object, properties: {a: {type: object}}}}`
	pruned, open := schema.Schema{JSON: parse(t, tree)}, schema.Schema{JSON: parse(t, `x-preserve-unknown-fields: true, `+tree)}
	unpruned := func(s schema.Schema) schema.Schema { return schema.Schema{JSON: s.JSON, KeepsUnknownFields: true} }
	schemaless := unpruned(schema.Schema{})

	check(t, schemaless, pruned, 0, "!.: unknown fields are now pruned")
	check(t, unpruned(pruned), pruned, 0, "!.: unknown fields are now pruned")
	check(t, unpruned(open), open, 0, "!.spec: unknown fields are now pruned")
	check(t, pruned, unpruned(pruned), 0, ".: unknown fields are now kept")
	check(t, schemaless, schema.Schema{JSON: parse(t, `type: object, x-preserve-unknown-fields: true`)}, 0)
}

func TestARuleIsCompatibleOnlyIfANewFieldGuardsIt(t *testing.T) {
	for rule, compatible := range map[string]bool{
		`!has(self.new) || self.old > 0`:                      true,
		`self.old == '?(' || !has(self.new)`:                  true,
		`!(has(self.old) && has(self.new))`:                   true,
		`has(self.new) ? self.old > 0 : true`:                 true,
		`!has(self.new) || self.?old.hasValue()`:              true,
		`!has(self.old) || has(self.new)`:                     false,
		`!has(self.new) && self.old > 0`:                      false,
		`!has(self.new) || self.old > 0 ? false : true`:       false,
		`(!has(self.new)) == (self.old > 0)`:                  false,
		`self.old == 'a || !has(self.new) || b'`:              false,
		`self.old > 0 // || !has(self.new)`:                   false,
		`has(self.new) && self.?old == a || b ? false : true`: false,
		`!has(self.defaulted) || self.old > 0`:                false,
	} {
		from := field(t, `type: object, properties: {old: {}}`)
		const ruled = `type: object, properties: {old: {}, new: {}, defaulted: {default: 1}}, x-validations: [{rule: %q}]`
		to := field(t, fmt.Sprintf(ruled, rule))
		result, err := schema.Compare(from, to)
		got := slices.ContainsFunc(result.Changes, func(c schema.Change) bool { return c.Path == ".x" && !c.Breaking })
		if err != nil || got != compatible {
			t.Errorf("%s: got %v, %v", rule, result.Changes, err)
		}
	}
}

func TestBadJSONIsRefused(t *testing.T) {
	nested := func(depth int) string {
		return strings.Repeat(`{"items":`, depth-1) + "{}" + strings.Repeat("}", depth-1)
	}
	if _, err := schema.Compare(schema.Schema{}, schema.Schema{JSON: []byte(nested(schema.MaxDepth))}); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	for text, want := range map[string]string{
		nested(schema.MaxDepth + 1): "nested more than 256 levels",
		`{"type":"obj`:              "not a complete JSON object",
		`{"enum":[}]`:               "not a complete JSON object",
		`{}}`:                       "not a complete JSON object",
		`[]`:                        "not a complete JSON object",
	} {
		if _, err := schema.Compare(schema.Schema{}, schema.Schema{JSON: []byte(text)}); err == nil ||
			!strings.Contains(err.Error(), "new schema: "+want) {
			t.Errorf("%.20s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzCompare(f *testing.F) {
	for _, e := range allEdits() {
		f.Add(field(f, e.from).JSON, field(f, e.to).JSON, false)
	}
	f.Add([]byte(nil), []byte(`{"pattern":"\u001b[2J\n`+strings.Repeat("é", 300)+`"}`), true)
	f.Fuzz(func(t *testing.T, a, b []byte, keepsUnknown bool) {
		from, to := schema.Schema{JSON: a, KeepsUnknownFields: keepsUnknown}, schema.Schema{JSON: b}
		result, err := schema.Compare(from, to)
		if err != nil {
			return
		}
		from.JSON, to.JSON = slices.Clone(a), slices.Clone(b)
		again, _ := schema.Compare(from, to)
		clear(from.JSON) // a result must outlive its input
		clear(to.JSON)
		if !cmp.Equal(result, again) {
			t.Errorf("got %v, then %v", result, again)
		}
		for _, c := range result.Changes {
			if utf8.RuneCountInString(c.Detail) > 160 || strings.ContainsAny(c.Path+c.Detail, "\n\r\t\x1b") {
				t.Errorf("not one short line: %q %q", c.Path, c.Detail)
			}
		}
	})
}

// generated is a schema like a code generator's, with 5^depth leaves of which one depends on limit.
func generated(depth int, limit int64) props {
	s := props{Description: strings.Repeat("Says what the field is for. ", 7), Type: "string", MaxLength: &limit}
	if depth > 0 {
		s.Type, s.MaxLength, s.Properties = "object", nil, map[string]props{"edited": generated(depth-1, limit)}
		for _, name := range []string{"alpha", "beta", "gamma", "omega"} {
			s.Properties[name] = generated(depth-1, 63)
		}
	}
	return s
}

func BenchmarkSmallEdit(b *testing.B) {
	for depth := 2; depth <= 4; depth++ {
		from, to := schema.Schema{JSON: marshal(b, generated(depth, 1))}, schema.Schema{JSON: marshal(b, generated(depth, 2))}
		b.Run(fmt.Sprintf("%dKB", len(from.JSON)/1000), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if result, err := schema.Compare(from, to); err != nil || len(result.Changes) != 1 {
					b.Fatal(result, err)
				}
			}
		})
	}
}

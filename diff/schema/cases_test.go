package schema_test

// edit is two schemas of the field .x in YAML, and the changes between them. "!" marks a breaking one.
type edit struct {
	name, from, to string
	want           []string
}

func lines(changes ...string) []string { return changes }

func sameSchemas() []edit {
	return []edit{
		{"the order of required", `required: [a, b]`, `required: [b, a, a]`, nil},
		{"the order of an enum", `enum: [a, 1]`, `enum: [1, a]`, nil},
		{"the order of branches", `oneOf: [{required: [a, c]}, {required: [b]}]`, `oneOf: [{required: [b]}, {required: [c, a]}]`, nil},
		{"the order of rules", `x-validations: [{rule: a}, {rule: b}]`,
			`x-validations: [{rule: "b\n"}, {rule: a, optionalOldSelf: false}]`, nil},
		{"the order of list keys", `x-list-map-keys: [a, b]`, `x-list-map-keys: [b, a]`, nil},
		{"empty against absent", ``,
			`required: [], enum: [], oneOf: [], properties: {}, x-validations: [], nullable: false, default: null`, nil},
		{"spelled-out defaults", ``,
			`x-list-type: atomic, x-map-type: granular, x-preserve-unknown-fields: false, minLength: 0, exclusiveMaximum: true`, nil},
		{"the anyOf of an int-or-string", `x-int-or-string: true`, `x-int-or-string: true, anyOf: [{type: integer}, {type: string}]`, nil},
		{"the fields of an embedded resource", `x-embedded-resource: true`,
			`x-embedded-resource: true, required: [kind], properties: {kind: {type: string},` +
				` metadata: {type: object, properties: {name: {type: string}}}}`, nil},
	}
}

func fieldEdits() []edit {
	const kept = `x-preserve-unknown-fields: true, `
	return []edit{
		{"a new optional object may have a required child", ``, `properties: {a: {required: [b], properties: {b: {}}}}`,
			lines(".x.a: field added")},
		{"a new required field breaks", ``, `required: [a], properties: {a: {}}`, lines("!.x.a: required field added")},
		{"a default satisfies a new required field", ``, `required: [a], properties: {a: {default: 1}}`,
			lines(".x.a: field added with default 1")},
		{"a removed subtree is one change", `required: [a], properties: {a: {properties: {b: {}, c: {}}}}`, ``,
			lines("!.x.a: field removed")},
		{"required moves", `required: [a], properties: {a: {}, b: {}}`, `required: [b], properties: {a: {}, b: {}}`,
			lines("!.x.b: now required", ".x.a: no longer required")},
		{"a defaulted field may become required", `properties: {a: {default: 1}}`, `required: [a], properties: {a: {default: 1}}`,
			lines(".x.a: now required, but has a default")},
		{"a required field may gain a default", `required: [a], properties: {a: {}}`, `properties: {a: {default: 1}}`,
			lines(".x.a: default 1 added", ".x.a: no longer required")},
		{"a new default can overfill an object", `maxProperties: 1`, `maxProperties: 1, properties: {a: {default: 1}}`,
			lines("!.x.a: field added with default 1; cannot tell whether maxProperties still holds")},
		{"pruning is reported once", kept, `properties: {a: {type: string}, b: {type: string}}`,
			lines("!.x: unknown fields are now pruned")},
		{"keeping unknown fields is compatible", ``, kept, lines(".x: unknown fields are now kept")},
		{"a field among kept ones may clash", kept, kept + `properties: {a: {type: string}}`,
			lines("!.x.a: field added where any value was kept: type any -> string")},
		{"a field that takes anything cannot clash", kept, kept + `properties: {a: {` + kept + `nullable: true}}`,
			lines(".x.a: field added where any value was kept")},
		{"an unlisted field may still be kept", kept + `properties: {a: {type: string}}`, kept,
			lines(".x.a: field no longer listed, but still kept")},
		{"an unlisted field loses its default", kept + `properties: {a: {default: 1}}`, kept,
			lines("!.x.a: field no longer listed, but still kept: default 1 removed")},
		{"fields may become map values", `properties: {a: {type: string}}`, `additionalProperties: {type: string}`,
			lines(".x{*}: map values added", ".x.a: field became a map value")},
		{"a map may not become fields", `additionalProperties: {type: string}`, `properties: {a: {type: string}}`,
			lines("!.x{*}: map values are now pruned")},
		{"additionalProperties true prunes below its keys", kept, `additionalProperties: true`,
			lines("!.x{*}: unknown fields are now pruned")},
		{"additionalProperties false refuses", ``, `additionalProperties: false`, lines("!.x: unknown fields are now refused")},
		{"a list hands keeping down to its items", kept + `type: array, items: {type: object}`, `type: array, items: {type: object}`,
			lines("!.x[*]: unknown fields are now pruned")},
		{"paths run through lists, maps and odd names", `items: {additionalProperties: {properties: {a.b: {}}}}`,
			`items: {additionalProperties: {}}`,
			lines(`!.x[*]{*}["a.b"]: field removed`)},
		{"a field may be named like a keyword", `properties: {description: {}}`, ``, lines("!.x.description: field removed")},
		{"embedding demands a kind", ``, `x-embedded-resource: true`,
			lines("!.x: now an embedded resource, which needs apiVersion and kind")},
		{"unembedding prunes the kind", `x-embedded-resource: true`, ``,
			lines("!.x.apiVersion: field removed", "!.x.kind: field removed", "!.x.metadata: field removed",
				".x: no longer an embedded resource")},
	}
}

func valueEdits() []edit {
	return []edit{
		{"a new type is one change", `type: string, maxLength: 3`, `type: object, required: [a]`, lines("!.x: type string -> object")},
		{"an integer may widen", `type: integer`, `type: number`, lines(".x: type integer -> number")},
		{"a string may widen", `type: string`, `x-int-or-string: true`, lines(".x: type string -> int-or-string")},
		{"an enum changes both ways", `enum: [a, b]`, `enum: [b, c]`, lines(`!.x: enum loses "a"`, `.x: enum gains "c"`)},
		{"a long enum is cut short", ``, `enum: [1, 2, 3, 4, 5, 6]`, lines("!.x: now limited to 1, 2, 3, 4 and 2 more")},
		{"bounds move", `minimum: 1, maximum: 5`, `minimum: 0, maximum: 4`, lines("!.x: maximum 5 -> 4", ".x: minimum 1 -> 0")},
		{"a bound turns exclusive", `minimum: 0`, `minimum: 0, exclusiveMinimum: true`, lines("!.x: minimum 0 -> 0 (exclusive)")},
		{"sizes come and go", `maxItems: 2`, `minItems: 1`, lines("!.x: minItems 1 added", ".x: maxItems 2 removed")},
		{"a divisor is looser", `multipleOf: 4`, `multipleOf: 2`, lines(".x: multipleOf 4 -> 2")},
		{"patterns cannot be compared", `pattern: a`, `pattern: b`, lines("!.x: pattern a -> b; cannot tell whether old values match")},
		{"a checked format breaks", `type: string`, `type: string, format: date-time`, lines("!.x: format date-time added")},
		{"an unchecked format does not", `type: string`, `type: string, format: binary`, lines(".x: format binary added")},
		{"int32 narrows", `type: integer, format: int64`, `type: integer, format: int32`, lines("!.x: format int64 -> int32")},
		{"int32 cannot narrow a port", `type: integer, minimum: 1, maximum: 65535`,
			`type: integer, minimum: 1, maximum: 65535, format: int32`,
			lines(".x: format int32 added")},
		{"a default changes by its last digit", `default: 9007199254740993`, `default: 9007199254740992`,
			lines("!.x: default 9007199254740993 -> 9007199254740992")},
		{"long texts show where they differ", `default: ` + alphabet + alphabet + `1`, `default: ` + alphabet + alphabet + `2`,
			lines(`!.x: default ...opqrstuvwxyz1" -> ...opqrstuvwxyz2"`)},
		{"null is refused", `nullable: true`, ``, lines("!.x: no longer nullable")},
		{"null escapes the default", `default: 1`, `default: 1, nullable: true`,
			lines("!.x: now nullable, so null no longer gets the default")},
		{"a list merges differently", ``, `x-list-type: map, x-list-map-keys: [a]`, lines("!.x: list type atomic -> map")},
		{"a list has other keys", `x-list-map-keys: [a]`, `x-list-map-keys: [a, b]`, lines("!.x: list keys a -> a,b")},
		{"a map merges differently", ``, `x-map-type: atomic`, lines("!.x: map type granular -> atomic")},
		{"an unsupported keyword is undecided", ``, `$ref: a`,
			lines("!.x: $ref changed; cannot tell the effect of a keyword that CRDs do not support")},
	}
}

const alphabet = "abcdefghijklmnopqrstuvwxyz"

func logicEdits() []edit {
	const (
		ab      = `type: object, properties: {a: {}, b: {}}, `
		abc     = `type: object, properties: {a: {}, b: {}, c: {}}, `
		unionAB = `oneOf: [{not: {anyOf: [{required: [a]}, {required: [b]}]}}, {required: [a]}, {required: [b]}]`
		union   = `oneOf: [{not: {anyOf: [{required: [a]}, {required: [b]}, {required: [c]}]}},` +
			` {required: [a]}, {required: [b]}, {required: [c]}]`
		onA   = `x-validations: [{rule: self.a > 0}], `
		whole = `x-validations: [{rule: self != oldSelf}], `
	)
	return []edit{
		{"a union may gain a new field", ab + unionAB, abc + union,
			lines(".x.c: field added", ".x: oneOf changed, and still allows every old object")},
		{"a union may not absorb an old field", abc + unionAB, abc + union,
			lines("!.x: oneOf changed; cannot tell whether old objects match")},
		{"anyOf may gain a branch", `anyOf: [{pattern: a}]`, `anyOf: [{pattern: a}, {pattern: b}]`,
			lines(".x: anyOf changed, and still allows every old object")},
		{"a repeated branch breaks oneOf", `oneOf: [{pattern: a}]`, `oneOf: [{pattern: a}, {pattern: a}]`,
			lines("!.x: oneOf changed; cannot tell whether old objects match")},
		{"junctors may go", `not: {pattern: a}, allOf: [{pattern: b}]`, ``, lines(".x: allOf and not removed")},
		{"new rules are one change", ``, `x-validations: [{rule: b}, {rule: a}]`,
			lines("!.x: 2 rules added; cannot tell whether old objects pass: a and 1 more")},
		{"a rule is edited", `x-validations: [{rule: a}]`, `x-validations: [{rule: b}]`,
			lines("!.x: rule a -> b; cannot tell whether old objects pass")},
		{"a rule starts to run on creation", `x-validations: [{rule: a}]`, `x-validations: [{rule: a, optionalOldSelf: true}]`,
			lines("!.x: rule changes optionalOldSelf; cannot tell whether old objects pass: a")},
		{"a rule may go", onA, ``, lines(".x: rule removed: self.a > 0")},
		{"a rule on other fields ignores a new default", onA, onA + `properties: {b: {default: 1}}`,
			lines(".x.b: field added with default 1")},
		{"a rule on the whole object sees it", whole, whole + `properties: {b: {default: 1}}`,
			lines("!.x.b: field added with default 1; cannot tell whether a rule still holds")},
		{"a rule sees a widened type", onA + `properties: {a: {type: integer}}`, onA + `properties: {a: {x-int-or-string: true}}`,
			lines("!.x.a: type integer -> int-or-string; cannot tell whether a rule still holds")},
	}
}

package schema

import (
	"cmp"
	"slices"
	"strings"
)

const (
	keyDefault   = "default"
	keyEnum      = "enum"
	keyRequired  = "required"
	keyFields    = "properties"
	keyValues    = "additionalProperties"
	keyItems     = "items"
	keyPreserve  = "x-kubernetes-preserve-unknown-fields"
	keyEmbedded  = "x-kubernetes-embedded-resource"
	keyIntString = "x-kubernetes-int-or-string"
	keyListType  = "x-kubernetes-list-type"
	keyListKeys  = "x-kubernetes-list-map-keys"
	keyMapType   = "x-kubernetes-map-type"
	keyRules     = "x-kubernetes-validations"

	typeAny       = "any"
	typeIntString = "int-or-string"
)

// setting is what a schema's ancestors decide about it.
type setting struct {
	root     bool
	metadata bool // the metadata of a resource
	unpruned bool // nothing at or below it is pruned
	inKept   bool // the items of a list that keeps unknown fields, which then keep them too
}

// slot is the schema of one place in an object, not yet decoded. It is absent where no value can
// be stored.
type slot struct {
	value
	setting
}

// node is a decoded slot.
type node struct {
	object
	setting
	fields object // sorted by name
}

func decode(s slot) node {
	n := node{object: s.object(), setting: s.setting}
	n.fields = slices.Clone(n.get(keyFields).object())
	slices.SortFunc(n.fields, func(a, b member) int { return strings.Compare(a.name, b.name) })
	return n
}

// literal parses a schema written in this package.
func literal(schema string) value {
	v, _ := parse([]byte(schema))
	return v
}

// unconstrained is the schema of a value that nothing validates.
func unconstrained() value { return literal(`{"nullable":true}`) }

func (n node) typ() string {
	switch {
	case n.get(keyIntString).isTrue():
		return typeIntString
	case n.root || n.metadata:
		return cmp.Or(n.get("type").text(), "object")
	}
	return cmp.Or(n.get("type").text(), typeAny)
}

func (n node) mayBe(typ string) bool { return n.typ() == typ || n.typ() == typeAny }
func (n node) isResource() bool      { return n.root || n.get(keyEmbedded).isTrue() }
func (n node) required() set         { return n.get(keyRequired).set(value.text) }

func (o object) hasDefault() bool { return o.get(keyDefault).present() }

func (n node) keepsUnknown() bool {
	return n.unpruned || n.inKept || n.get(keyPreserve).isTrue()
}

// prunes reports whether the fields that n does not list are dropped.
func (n node) prunes() bool {
	return !n.keepsUnknown() && !n.get(keyValues).present()
}

// listed is the schema that n gives a field by name, or that the API server gives it unasked.
func (n node) listed(name string) slot {
	s := slot{unpruned: n.unpruned}
	if i, ok := slices.BinarySearchFunc(n.fields, name, func(m member, name string) int { return strings.Compare(m.name, name) }); ok {
		s.value = n.fields[i].value
	}
	if implied := n.implied(name); implied != "" {
		s.unpruned, s.metadata = true, name == "metadata"
		if !s.present() {
			s.value = literal(implied)
		}
	}
	return s
}

// implied is the schema of a field that every resource has, and that is never pruned.
func (n node) implied(name string) string {
	switch name {
	case "apiVersion", "kind":
		if n.isResource() {
			return `{"type":"string"}`
		}
	case "metadata":
		if n.isResource() {
			return `{"type":"object"}`
		}
	case "name", "generateName", "namespace":
		if n.metadata {
			return `{"type":"string"}`
		}
	case "labels", "annotations":
		if n.metadata {
			return `{"type":"object","additionalProperties":{"type":"string"}}`
		}
	case "finalizers":
		if n.metadata {
			return `{"type":"array","items":{"type":"string"}}`
		}
	}
	return ""
}

// demands reports whether the API server insists on a field, whatever the schema says.
func (n node) demands(name string) bool {
	return n.isResource() && (name == "apiVersion" || name == "kind") || n.root && name == "metadata"
}

// unlisted is the schema of every field that n does not list.
func (n node) unlisted() slot {
	switch values := n.get(keyValues); {
	case values.isObject():
		return slot{values, setting{unpruned: n.unpruned}}
	case values.isTrue(): // keeps the keys, yet prunes the objects under them
		return slot{unconstrained(), setting{unpruned: n.unpruned}}
	case !values.present() && n.keepsUnknown():
		return slot{unconstrained(), setting{unpruned: true}}
	}
	return slot{}
}

func (n node) items() slot {
	if items := n.get(keyItems); items.isObject() {
		return slot{items, setting{unpruned: n.unpruned, inKept: n.keepsUnknown()}}
	}
	return slot{unconstrained(), setting{unpruned: n.keepsUnknown()}}
}

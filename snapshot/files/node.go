package files

import (
	"encoding/json"
	"iter"
	"math"
	"slices"

	"go.yaml.in/yaml/v3"
)

// The functions here read a tree as kubectl does, which is by YAML 1.1. Each takes a nil
// node as an absent one.

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func is(node *yaml.Node, kind yaml.Kind) bool { return node != nil && node.Kind == kind }

// pairs yields the keys and values of a map, with those of "<<" in its place. A later key overrides an earlier one.
func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) { yieldPairs(node, yield) }
}

func yieldPairs(node *yaml.Node, yield func(key, value *yaml.Node) bool) bool {
	for i := 0; is(node, yaml.MappingNode) && i+1 < len(node.Content); i += 2 {
		key, value := resolve(node.Content[i]), resolve(node.Content[i+1])
		if key.Tag != "!!merge" {
			if !yield(key, value) {
				return false
			}
			continue
		}
		merged := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			merged = value.Content
		}
		for _, other := range slices.Backward(merged) {
			if !yieldPairs(resolve(other), yield) {
				return false
			}
		}
	}
	return true
}

func child(node *yaml.Node, name string) (found *yaml.Node) {
	for key, value := range pairs(node) {
		if key.Value == name {
			found = value
		}
	}
	return found
}

// text returns a scalar as it was written, and "" for null and anything else.
func text(node *yaml.Node) string {
	if !is(node, yaml.ScalarNode) || node.ShortTag() == "!!null" {
		return ""
	}
	return node.Value
}

// scalar returns the string, boolean, number or nil that a node stands for. A timestamp stays a string.
func scalar(node *yaml.Node) any {
	if node.Style == 0 || node.Tag == "!!bool" {
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true":
			return true
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false":
			return false
		}
	}
	switch node.ShortTag() {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
		var value any
		if node.Decode(&value) == nil {
			return asJSON(value)
		}
	}
	return node.Value
}

// asJSON gives a number the type that it has once kubectl has sent it and a server has read it.
func asJSON(value any) any {
	switch number := value.(type) {
	case int:
		return int64(number)
	case uint64:
		return float64(number)
	case float64:
		if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
			return int64(number)
		}
	}
	return value
}

// keyName returns a key as kubectl spells it in JSON.
func keyName(key *yaml.Node) string {
	value := scalar(key)
	if name, isString := value.(string); isString {
		return name
	}
	spelled, _ := json.Marshal(value)
	return string(spelled)
}

// plain returns a tree as the maps, slices and scalars of JSON.
func plain(node *yaml.Node) any {
	switch node.Kind {
	case yaml.MappingNode:
		object := make(map[string]any, len(node.Content)/2)
		for key, value := range pairs(node) {
			object[keyName(key)] = plain(value)
		}
		return object
	case yaml.SequenceNode:
		array := make([]any, len(node.Content))
		for i, element := range node.Content {
			array[i] = plain(resolve(element))
		}
		return array
	}
	return scalar(node)
}

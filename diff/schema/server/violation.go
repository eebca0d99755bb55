package server

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Violation is a constraint that a field breaks. It holds no value, and no key of a map.
type Violation struct {
	Field      Path
	Constraint string
	// Keyword is the schema's word for the constraint, such as maxLength. It is empty for the type and shape of a field.
	Keyword string
	// CutShort is set if a CEL rule could not be run to its end, so that the object may break others too.
	CutShort bool
}

func (v Violation) String() string { return subject(v.Field) + " " + v.Constraint }

// Cause is the same for each object that breaks this constraint, in whichever item of a list.
func (v Violation) Cause() string { return subject(AnyItem(v.Field)) + " " + v.Constraint }

func subject(path Path) string {
	if path == "." {
		return "the object"
	}
	return path
}

// tidy sorts violations and keeps one for each cause.
func tidy(violations []Violation) []Violation {
	slices.SortFunc(violations, func(a, b Violation) int {
		return cmp.Or(strings.Compare(a.Cause(), b.Cause()), strings.Compare(a.Field, b.Field))
	})
	return slices.CompactFunc(violations, func(a, b Violation) bool { return a.Cause() == b.Cause() })
}

// Merge joins lists of violations, in order, with one for each cause.
func Merge(lists ...[]Violation) []Violation { return tidy(slices.Concat(lists...)) }

const (
	unknownField  = "is not in the schema"
	duplicateItem = "has duplicate items"
)

// junctorError matches the errors of allOf, anyOf, oneOf and not, whose path stands only in their text.
var junctorError = regexp.MustCompile(`^("(?:[^"\\]|\\.)*") (must (?:not )?validate [a-z ]+ \((?:allOf|anyOf|oneOf|not)\))`)

func (v *Version) schemaViolation(err *field.Error) Violation {
	if match := junctorError.FindStringSubmatch(err.Detail); match != nil {
		name, _ := strconv.Unquote(match[1]) // it matched as a quoted string
		path, _ := v.locate(name)
		return Violation{Field: path, Constraint: match[2]}
	}
	path, node := v.locate(err.Field)
	violation := Violation{Field: path, Constraint: "is not valid"}
	switch err.Type {
	case field.ErrorTypeRequired:
		violation.Keyword, violation.Constraint = "required", "is required"
	case field.ErrorTypeNotSupported:
		violation.Keyword = "enum"
		violation.Constraint = "must be one of " + brief(strings.TrimPrefix(err.Detail, "supported values: "))
	case field.ErrorTypeTooLong:
		violation.Keyword, violation.Constraint = "maxLength", err.Detail
	case field.ErrorTypeTooShort:
		violation.Keyword, violation.Constraint = "minLength", err.Detail
	case field.ErrorTypeTooMany:
		violation.Keyword, violation.Constraint = "max"+counted(node), err.Detail
	case field.ErrorTypeTooFew:
		violation.Keyword, violation.Constraint = "min"+counted(node), err.Detail
	case field.ErrorTypeTypeInvalid:
		violation.Keyword, violation.Constraint = "format", typeConstraint(node)
	case field.ErrorTypeDuplicate:
		violation.Field, violation.Constraint = lastItem.ReplaceAllString(path, ""), duplicateItem
	default:
		// These messages go on with a bound or a pattern from the schema.
		if bound, found := strings.CutPrefix(err.Detail, err.Field+" in body should "); found {
			violation.Keyword, violation.Constraint = keywordOfBound(bound), "must "+brief(bound)
		}
	}
	return violation
}

// counted ends the keyword that limits a node's size. The server has one error for lists and objects.
func counted(node *structural.Structural) string {
	if node != nil && node.Type == "object" {
		return "Properties"
	}
	return "Items"
}

func keywordOfBound(message string) string {
	for _, bound := range []struct{ starts, keyword string }{
		{"match", "pattern"},
		{"be less than", "maximum"},
		{"be greater than", "minimum"},
		{"be a multiple", "multipleOf"},
	} {
		if strings.HasPrefix(message, bound.starts) {
			return bound.keyword
		}
	}
	return ""
}

func typeConstraint(node *structural.Structural) string {
	switch {
	case node != nil && node.XIntOrString:
		return "must be an integer or a string"
	case node == nil || node.Type == "":
		return "has the wrong type"
	case node.ValueValidation != nil && node.ValueValidation.Format != "":
		return "must be of type " + node.Type + ", in the format " + node.ValueValidation.Format
	}
	return "must be of type " + node.Type
}

// ruleMark starts the message of each CEL rule. An error in a rule may quote a value, and ends with the
// rule's message, so only the text after the last mark is safe.
const ruleMark = "\x00"

// markRules also takes away a rule's message expression, which is written to quote values.
func markRules(node *apiextensions.JSONSchemaProps) {
	for i, rule := range node.XValidations {
		node.XValidations[i] = apiextensions.ValidationRule{
			Rule:            rule.Rule,
			OptionalOldSelf: rule.OptionalOldSelf,
			Message:         ruleMark + brief(cmp.Or(rule.Message, rule.Rule)),
		}
	}
}

func (v *Version) ruleViolation(err *field.Error) Violation {
	path, _ := v.locate(err.Field)
	mark := strings.LastIndex(err.Detail, ruleMark)
	rule := err.Detail[mark+1:]
	violation := Violation{Field: path, Keyword: "rule"}
	switch {
	case mark == 0:
		violation.Constraint = "fails the rule: " + rule
	case mark > 0 && strings.Contains(err.Detail, "call cost exceeds limit"):
		violation.Constraint, violation.CutShort = "exceeds the cost budget of the rule: "+rule, true
	case mark > 0:
		violation.Constraint = "causes an error in the rule: " + rule
	case strings.Contains(err.Detail, "cost budget"):
		violation.Constraint, violation.CutShort = "exceeds the cost budget of the object's rules", true
	default:
		violation.Constraint, violation.CutShort = "has a rule that does not compile", true
	}
	return violation
}

// brief puts a schema's text on one short line.
func brief(text string) string {
	const most = 200
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return string(runes)
}

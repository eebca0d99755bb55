package schema

import "strings"

// maxGuardedRule is the length of the longest rule searched for a guard, which takes quadratic time.
const maxGuardedRule = 1024

var (
	plainString = lazily(`'[^']*'|"[^"]*"`)
	hasField    = lazily(`^has\((\w+)\.(\w+)\)$`)
	allItems    = lazily(`^(\w+)\.all\((\w+),(.*)\)$`)
)

// alwaysPasses reports whether a CEL rule passes for every old object because it lacks the new
// fields, as in "!has(self.new) || ...". Rules mostly arrive with the fields that they check, and
// would otherwise make each such release breaking. This reads only CEL's logical operators, which
// ignore an error in one operand when the other settles the result.
func (p *pair) alwaysPasses(expression string) bool {
	hardToLex := strings.Contains(expression, `\`) || strings.Contains(expression, `"""`) || strings.Contains(expression, `'''`)
	if hardToLex || len(expression) > maxGuardedRule {
		return false
	}
	expression = strings.Join(strings.Fields(plainString().ReplaceAllString(expression, `""`)), "")
	expression = strings.ReplaceAll(expression, ".?", ".") // an optional field, not a conditional
	return !strings.Contains(expression, "//") && p.yields(expression, "self", true)
}

// yields reports whether an expression is sure to have the wanted value, with variable bound to
// the value at p in any old object.
func (p *pair) yields(expression, variable string, want bool) bool {
	if test, branches, ok := cutOutside(expression, "?"); ok {
		then, otherwise, _ := cutOutside(branches, ":")
		return p.yields(test, variable, false) && p.yields(otherwise, variable, want) ||
			p.yields(test, variable, true) && p.yields(then, variable, want)
	}
	for _, operator := range []string{"||", "&&"} {
		if left, right, ok := cutOutside(expression, operator); ok {
			if eitherSettles := want == (operator == "||"); eitherSettles {
				return p.yields(left, variable, want) || p.yields(right, variable, want)
			}
			return p.yields(left, variable, want) && p.yields(right, variable, want)
		}
	}
	if operand, ok := strings.CutPrefix(expression, "!"); ok {
		return p.yields(operand, variable, !want)
	}
	if m := hasField().FindStringSubmatch(expression); m != nil {
		return !want && m[1] == variable && p.neverSet(m[2])
	}
	if !endsAtFirstClose(expression) {
		return want && expression == "true"
	}
	if m := allItems().FindStringSubmatch(expression); m != nil && m[1] == variable && p.from.typ() == "array" {
		items := p.child(intoItems, p.from.items(), p.to.items())
		return want && !items.from.get("nullable").isTrue() && items.yields(m[3], m[2], true)
	}
	return expression[0] == '(' && p.yields(expression[1:len(expression)-1], variable, want)
}

// cutOutside is strings.Cut for a separator outside all brackets.
func cutOutside(expression, separator string) (before, after string, found bool) {
	depth := 0
	for i := range len(expression) {
		if strings.IndexByte(")]}", expression[i]) >= 0 {
			depth--
		}
		if depth == 0 && strings.HasPrefix(expression[i:], separator) {
			return expression[:i], expression[i+len(separator):], true
		}
		if strings.IndexByte("([{", expression[i]) >= 0 {
			depth++
		}
	}
	return expression, "", false
}

// endsAtFirstClose tells "(a)" and "f(a)" from "(a)==(b)".
func endsAtFirstClose(expression string) bool {
	_, after, found := cutOutside(expression, ")")
	return found && after == ""
}

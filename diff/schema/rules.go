package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// rule is what decides whether a CEL rule passes.
type rule struct {
	expression      string
	optionalOldSelf bool
}

// rules maps each of n's rules to the wording of its failure.
func (n node) rules() map[rule]string {
	rules := map[rule]string{}
	for element := range n.get(keyRules).elements() {
		r := element.object()
		var wording []string
		for _, keyword := range []string{"message", "messageExpression", "reason", "fieldPath"} {
			wording = append(wording, r.get(keyword).text())
		}
		key := rule{strings.TrimSpace(r.get("rule").text()), r.get("optionalOldSelf").isTrue()}
		rules[key] = max(rules[key], strings.Join(wording, "\n")) // whatever the order of duplicates
	}
	return rules
}

// compareRules compares CEL rules, and reports whether any only words its failure differently.
func (p *pair) compareRules() (reworded bool) {
	if from, to := p.both(keyRules); from.raw == to.raw {
		return false
	}
	from, to := p.from.rules(), p.to.rules()
	var risky, safe, removed []string
	for r, wording := range to {
		was, kept := from[r]
		switch {
		case kept:
			reworded = reworded || was != wording
		case p.alwaysPasses(r.expression):
			safe = append(safe, r.expression)
		default:
			risky = append(risky, r.expression)
		}
	}
	for r := range from {
		if _, kept := to[r]; !kept {
			removed = append(removed, r.expression)
		}
	}
	p.reportRules(harmless, safe, "added, on new fields only")
	if len(risky) == 1 && len(removed) == 1 {
		if risky[0] == removed[0] {
			p.report(undecided, "rule changes optionalOldSelf; cannot tell whether old objects pass: "+brief(risky[0], 80))
		} else {
			p.report(undecided, transition("rule", removed[0], risky[0])+"; cannot tell whether old objects pass")
		}
		return reworded
	}
	p.reportRules(undecided, risky, "added; cannot tell whether old objects pass")
	p.reportRules(harmless, removed, "removed")
	return reworded
}

// reportRules makes one change of many rules, since a field can gain a dozen at once.
func (p *pair) reportRules(c class, expressions []string, what string) {
	switch n := len(expressions); {
	case n == 1:
		p.report(c, fmt.Sprintf("rule %s: %s", what, brief(expressions[0], 80)))
	case n > 1:
		p.report(c, fmt.Sprintf("%d rules %s: %s and %d more", n, what, brief(slices.Min(expressions), 64), n-1))
	}
}

// selection matches each use of self, with the field that it selects or the method that it calls.
var selection = lazily(`\b(?:self|oldSelf)\b(?:\.(\w+)\s*([(/])?)?`)

// lazily keeps the compiling of a regular expression out of the program's start.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// outerRuleMayRead reports whether a rule above p, in the new schema, may depend on the value at p.
// A rule that only ever selects other fields of self cannot.
func (p *pair) outerRuleMayRead() bool {
	for below := p; below.parent != nil; below = below.parent {
		for r := range below.parent.to.rules() {
			for _, use := range selection().FindAllStringSubmatch(r.expression, -1) {
				field, call := use[1], use[2]
				escaped := strings.Contains(field, "__")
				if field == "" || call != "" || escaped || below.step == "."+field || below.step == intoValues {
					return true
				}
			}
		}
	}
	return false
}

package schema

import (
	"regexp"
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
	for r, wording := range to {
		was, kept := from[r]
		switch {
		case kept:
			reworded = reworded || was != wording
		case p.guardedByNewField(r):
			p.report(harmless, "rule added for a new field: "+brief(r.expression, 80))
		default:
			p.report(undecided, "rule added; cannot tell whether old objects pass: "+brief(r.expression, 80))
		}
	}
	for r := range from {
		if _, kept := to[r]; !kept {
			p.report(harmless, "rule removed: "+brief(r.expression, 80))
		}
	}
	return reworded
}

var (
	// guard matches the two usual ways to write a rule that passes unless a field is set. The rest
	// holds no "?", which could start a conditional that binds more loosely, and no comment.
	guard = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:!has\(self\.(\w+)\)\s*\|\|[^?]*|has\(self\.(\w+)\)\s*\?[^?]*:\s*true)$`)
	})
	// selection matches each use of self, with the field that it selects or the method that it calls.
	selection = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:self|oldSelf)\b(?:\.(\w+)\s*([(/])?)?`)
	})
)

// guardedByNewField reports whether a rule passes for want of a field that no old object has.
func (p *pair) guardedByNewField(r rule) bool {
	match := guard().FindStringSubmatch(r.expression)
	return match != nil && !strings.Contains(r.expression, "//") && p.neverSet(match[1]+match[2])
}

// neverSet reports whether a field is new, and stays absent from every stored object.
func (p *pair) neverSet(name string) bool {
	if p.from.typ() != "object" || p.from.listed(name).present() || p.from.unlisted().present() {
		return false
	}
	field := p.to.listed(name)
	return field.present() && !field.decode().hasDefault()
}

// ruleMayRead reports whether a rule of the new schema may depend on the value at p. A rule that
// only ever selects other fields of self cannot.
func (p *pair) ruleMayRead() bool {
	if len(p.to.rules()) > 0 && p.from.object != nil {
		return true
	}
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

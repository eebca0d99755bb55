package schema

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// maxConditions bounds the truth table that decides a change to junctors, to 2 KB a column.
const maxConditions = 14

func junctors() []string { return []string{"allOf", "anyOf", "oneOf", "not"} }

// compareJunctors reads allOf, anyOf, oneOf and not as one formula over independent conditions,
// such as a field being set. The change is compatible if the old formula implies the new one. That
// settles the usual case, a union that gains a member, where comparing branches would not.
func (p *pair) compareJunctors() {
	var changed []string
	for _, keyword := range junctors() {
		from, to := p.both(keyword)
		if from.raw != to.raw && p.from.formula(keyword).key != p.to.formula(keyword).key {
			changed = append(changed, keyword)
		}
	}
	if len(changed) == 0 {
		return
	}
	from, to := p.from.formula(junctors()...), p.to.formula(junctors()...)
	switch what := strings.Join(changed, " and "); {
	case from.key == to.key:
	case to.trivial():
		p.report(harmless, what+" removed")
	case p.implies(from, to):
		p.report(harmless, what+" changed, and still allows every old object")
	case from.trivial():
		p.report(undecided, what+" added; cannot tell whether old objects match")
	default:
		p.report(undecided, what+" changed; cannot tell whether old objects match")
	}
}

type operator int

const (
	all operator = iota
	some
	one
	none
	condition
)

type formula struct {
	op    operator
	terms []formula
	key   string // the same for formulas that differ only in order
	field string // for the condition that the object itself has a field
}

// trivial reports whether f demands nothing.
func (f formula) trivial() bool { return f.op == all && len(f.terms) == 0 }

func combine(op operator, terms ...formula) formula {
	if op == all {
		terms = slices.DeleteFunc(terms, formula.trivial)
	}
	if len(terms) == 1 && op != none {
		return terms[0]
	}
	keys := make([]string, len(terms))
	for i, term := range terms {
		keys[i] = term.key
	}
	slices.Sort(keys)
	return formula{op: op, terms: terms, key: strconv.Itoa(int(op)) + "(" + strings.Join(keys, ",") + ")"}
}

// formula is what the given junctors of n demand.
func (n node) formula(keywords ...string) formula {
	var terms []formula
	for _, keyword := range keywords {
		terms = append(terms, n.demand(keyword, n.get(keyword)))
	}
	return combine(all, terms...)
}

// demand is what one keyword, in a junctor of n, demands of n's value.
func (n node) demand(keyword string, v value) formula {
	var terms []formula
	switch keyword {
	case "description", "title", "example", "externalDocs":
	case "not":
		if v.present() {
			return combine(none, n.branch(v))
		}
	case "allOf", "anyOf", "oneOf":
		for branch := range v.elements() {
			terms = append(terms, n.branch(branch))
		}
		if keyword == "oneOf" && len(terms) > 0 {
			return combine(one, terms...)
		}
		// This anyOf only spells out x-kubernetes-int-or-string for other tools.
		if f := combine(some, terms...); keyword == "anyOf" && len(terms) > 0 {
			if n.typ() == typeIntString && f.key == `1(type="integer",type="string")` {
				return combine(all)
			}
			return f
		}
	case keyRequired:
		for _, name := range v.set(value.text) {
			terms = append(terms, formula{op: condition, key: "has " + strconv.Quote(name), field: name})
		}
	case keyFields:
		for _, field := range v.object() {
			terms = append(terms, within(strconv.Quote(field.name), field.value)...)
		}
	case keyItems:
		terms = within(intoItems, v)
	case keyEnum:
		if values := v.set(value.canonical); len(values) > 0 {
			return formula{op: condition, key: "enum=[" + strings.Join(values, ",") + "]"}
		}
	default:
		return formula{op: condition, key: keyword + "=" + v.canonical()}
	}
	return combine(all, terms...)
}

// branch is what one branch of a junctor of n demands.
func (n node) branch(schema value) formula {
	var terms []formula
	for _, k := range schema.object() {
		// These keywords change the meaning of their neighbours, so the branch is one condition.
		if boundOf(k.name) != "" || k.name == keyValues || k.name == "nullable" {
			return formula{op: condition, key: schema.canonical()}
		}
		terms = append(terms, n.demand(k.name, k.value))
	}
	return combine(all, terms...)
}

// within is the condition, if any, that a schema puts on a part of the value.
func within(part string, schema value) []formula {
	f := node{}.branch(schema)
	if f.trivial() {
		return nil
	}
	return []formula{{op: condition, key: part + ":{" + f.key + "}"}}
}

// implies reports whether every stored object that satisfies from is sure to satisfy to.
func (p *pair) implies(from, to formula) bool {
	t := truthTable{columns: map[string]*big.Int{}, always: big.NewInt(1), rows: 1}
	required := p.from.required()
	var free []string
	for _, c := range slices.Concat(from.conditions(), to.conditions()) {
		switch {
		case c.field != "" && p.neverSet(c.field):
			t.columns[c.key] = big.NewInt(0)
		case c.field != "" && required.has(c.field):
			t.columns[c.key] = big.NewInt(1)
		default:
			free = append(free, c.key)
		}
	}
	free = newSet(free)
	if len(free) > maxConditions {
		return false
	}
	for _, key := range free {
		t.add(key)
	}
	return new(big.Int).AndNot(t.evaluate(from), t.evaluate(to)).Sign() == 0
}

func (f formula) conditions() []formula {
	if f.op == condition {
		return []formula{f}
	}
	var found []formula
	for _, term := range f.terms {
		found = append(found, term.conditions()...)
	}
	return found
}

// truthTable has one row, a bit in each column, for every way its conditions can turn out.
type truthTable struct {
	columns map[string]*big.Int
	always  *big.Int
	rows    uint
}

// add doubles the table: the new condition fails in the old rows and holds in their copies.
func (t *truthTable) add(key string) {
	for _, column := range t.columns {
		column.Or(column, new(big.Int).Lsh(column, t.rows))
	}
	t.columns[key] = new(big.Int).Lsh(t.always, t.rows)
	t.always.Or(t.always, t.columns[key])
	t.rows *= 2
}

// evaluate returns the rows in which f holds.
func (t *truthTable) evaluate(f formula) *big.Int {
	if f.op == condition {
		return t.columns[f.key]
	}
	every, once, twice := new(big.Int).Set(t.always), new(big.Int), new(big.Int)
	for _, term := range f.terms {
		holds := t.evaluate(term)
		every.And(every, holds)
		twice.Or(twice, new(big.Int).And(once, holds))
		once.Or(once, holds)
	}
	switch f.op {
	case some:
		return once
	case one:
		return once.AndNot(once, twice)
	case none:
		return once.AndNot(t.always, once)
	default:
		return every
	}
}

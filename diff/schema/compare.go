package schema

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Compare lists what changes when the schema to replaces the schema from. It refuses JSON that is
// cut short or nested deeper than [MaxDepth], unless both sides are the same bytes.
func Compare(from, to Schema) (Result, error) {
	if from.KeepsUnknownFields == to.KeepsUnknownFields && bytes.Equal(from.JSON, to.JSON) {
		return Result{}, nil
	}
	before, err := from.root()
	if err != nil {
		return Result{}, fmt.Errorf("old schema: %w", err)
	}
	after, err := to.root()
	if err != nil {
		return Result{}, fmt.Errorf("new schema: %w", err)
	}
	var found findings
	(&pair{found: &found, from: decode(before), to: decode(after)}).compare()
	return found.result(), nil
}

func (s Schema) root() (root slot, err error) {
	root = slot{s.parsed, setting{root: true, unpruned: s.KeepsUnknownFields}}
	switch {
	case len(s.JSON) == 0:
		root.value = literal("{}")
	case !root.present():
		root.value, err = parse(s.JSON)
	}
	return root, err
}

// class is a kind of change. The most telling comes first.
type class int

const (
	losesData class = iota
	retyped
	demanded
	tightened
	behavesDifferently
	undecided
	added // this class and those after it are compatible
	harmless
)

func (c class) breaking() bool { return c < added }

type finding struct {
	class        class
	path, detail string
}

type findings struct {
	list         []finding
	descriptions int
}

func (f *findings) result() Result {
	slices.SortFunc(f.list, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.class, b.class), strings.Compare(a.path, b.path), strings.Compare(a.detail, b.detail))
	})
	result := Result{Descriptions: f.descriptions}
	for _, c := range f.list {
		result.Changes = append(result.Changes, Change{Path: c.path, Detail: c.detail, Breaking: c.class.breaking()})
	}
	return result
}

// pair is the old and new schema of one place in an object.
type pair struct {
	from, to node
	parent   *pair
	step     string // the path from the parent
	found    *findings
	// alwaysSet says that the old schema required this field.
	alwaysSet bool
	// pruningTold is set below the place that reported pruning being turned on or off for a whole
	// tree, which every object in that tree would otherwise repeat.
	pruningTold bool
}

func (p *pair) child(step string, from, to slot) *pair {
	return &pair{from: decode(from), to: decode(to), parent: p, step: step, found: p.found, pruningTold: p.pruningTold}
}

func (p *pair) descend(step string, from, to slot) {
	if !from.same(to) {
		p.child(step, from, to).compare()
	}
}

func (s slot) same(other slot) bool { return s.setting == other.setting && s.raw == other.raw }

func (p *pair) compare() {
	if !p.compareType() {
		return // the rest would only restate it
	}
	p.compareKeywords()
	p.compareJunctors()
	if reworded := p.compareRules(); reworded || p.documentationDiffers() {
		p.found.descriptions++
	}
	if p.from.mayBe("object") {
		p.compareFields()
	}
	if p.from.mayBe("array") {
		p.compareItems()
	}
}

func (p *pair) report(c class, detail string) { p.reportAt("", c, detail) }

func (p *pair) reportAt(step string, c class, detail string) {
	steps := []string{step}
	for at := p; at != nil; at = at.parent {
		steps = append(steps, at.step)
	}
	slices.Reverse(steps)
	path := "." + strings.TrimPrefix(strings.Join(steps, ""), ".")
	p.found.list = append(p.found.list, finding{c, path, detail})
}

// judge reports a change to a constraint.
func (p *pair) judge(stricter bool, detail string) {
	if stricter {
		p.report(tightened, detail)
	} else {
		p.report(harmless, detail)
	}
}

// both returns a keyword's old and new value.
func (p *pair) both(keyword string) (from, to value) {
	return p.from.get(keyword), p.to.get(keyword)
}

// differs compares a keyword's values, however they are spelled.
func (p *pair) differs(keyword string) bool {
	from, to := p.both(keyword)
	return from.raw != to.raw && from.canonical() != to.canonical()
}

func (p *pair) documentationDiffers() bool {
	for _, keyword := range []string{"description", "title"} {
		if from, to := p.both(keyword); from.raw != to.raw && from.text() != to.text() {
			return true
		}
	}
	return p.differs("example") || p.differs("externalDocs")
}

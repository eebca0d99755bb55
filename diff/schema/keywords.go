package schema

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// compareType reports whether the two types are close enough to compare the rest.
func (p *pair) compareType() bool {
	from, to := p.from.typ(), p.to.typ()
	if from == to {
		return true
	}
	detail := transition("type", from, to)
	if to == typeAny || from == "integer" && to == "number" || to == typeIntString && (from == "integer" || from == "string") {
		p.reportRetyping(detail)
		return true
	}
	p.report(retyped, detail)
	return from == typeAny && to == "object"
}

// reportRetyping reports a change that refuses no value, but gives it another type in CEL.
func (p *pair) reportRetyping(detail string) {
	if len(p.to.rules()) > 0 || p.outerRuleMayRead() {
		p.report(undecided, detail+"; cannot tell whether a rule still holds")
	} else {
		p.report(harmless, detail)
	}
}

// compareKeywords compares the keywords that describe the value itself.
func (p *pair) compareKeywords() {
	var changed []string
	for _, keywords := range []object{p.from.object, p.to.object} {
		for _, k := range keywords {
			if from, to := p.both(k.name); from.raw != to.raw || k.name == "format" && p.from.typ() != p.to.typ() {
				changed = append(changed, cmp.Or(boundOf(k.name), k.name))
			}
		}
	}
	for _, keyword := range newSet(changed) {
		p.compareKeyword(keyword)
	}
}

func (p *pair) compareKeyword(keyword string) {
	from, to := p.both(keyword)
	switch keyword {
	case "type", keyIntString, keyFields, keyRequired, keyValues, keyItems, keyPreserve, keyRules,
		"allOf", "anyOf", "oneOf", "not", "description", "title", "example", "externalDocs":
		// Each is compared together with others.
	case "maximum", "maxLength", "maxItems", "maxProperties", "minimum", "minLength", "minItems", "minProperties":
		if was, is := p.from.bound(keyword), p.to.bound(keyword); was != is {
			p.judge(is.stricterThan(was), transition(keyword, was.text, is.text))
		}
	case "multipleOf":
		if p.differs(keyword) {
			// The server divides inexactly by fractions, so only whole factors are trusted.
			divides := from.present() && math.Mod(to.number(), 1) == 0 && math.Mod(from.number(), to.number()) == 0
			p.judge(to.present() && !divides, transition(keyword, from.canonical(), to.canonical()))
		}
	case "pattern":
		p.comparePattern(from.text(), to.text())
	case "format":
		p.compareFormat(from.text(), to.text())
	case keyEnum:
		p.compareEnum(from.set(value.canonical), to.set(value.canonical))
	case keyDefault:
		p.compareDefault(from.canonical(), to.canonical())
	case "nullable":
		p.compareNullable(from.isTrue(), to.isTrue())
	case "uniqueItems":
		if from.isTrue() != to.isTrue() {
			p.judge(to.isTrue(), transition(keyword, strconv.FormatBool(from.isTrue()), strconv.FormatBool(to.isTrue())))
		}
	case keyEmbedded:
		if p.to.isResource() && !p.from.isResource() {
			p.report(tightened, "now an embedded resource, which needs apiVersion and kind")
		} else if p.from.isResource() && !p.to.isResource() {
			p.reportRetyping("no longer an embedded resource")
		}
	case keyListType:
		p.compareMerging("list type", cmp.Or(from.text(), "atomic"), cmp.Or(to.text(), "atomic"))
	case keyMapType:
		p.compareMerging("map type", cmp.Or(from.text(), "granular"), cmp.Or(to.text(), "granular"))
	case keyListKeys:
		if !p.differs(keyListType) {
			p.compareMerging("list keys", strings.Join(from.set(value.text), ","), strings.Join(to.set(value.text), ","))
		}
	default:
		if p.differs(keyword) {
			p.reportUnsupported(keyword)
		}
	}
}

func (p *pair) reportUnsupported(keyword string) {
	p.report(undecided, brief(keyword, 40)+" changed; cannot tell the effect of a keyword that CRDs do not support")
}

func (p *pair) compareMerging(what, from, to string) {
	if from != to {
		p.report(behavesDifferently, transition(what, from, to))
	}
}

func (p *pair) comparePattern(from, to string) {
	switch detail := transition("pattern", from, to); {
	case from == to:
	case from != "" && to != "":
		p.report(undecided, detail+"; cannot tell whether old values match")
	default:
		p.judge(to != "", detail)
	}
}

func (p *pair) compareEnum(from, to set) {
	switch {
	case len(from) == 0 && len(to) == 0:
	case len(from) == 0:
		p.report(tightened, "now limited to "+to.String())
	case len(to) == 0:
		p.report(harmless, "enum removed")
	default:
		if lost := from.without(to); len(lost) > 0 {
			p.report(tightened, "enum loses "+lost.String())
		}
		if gained := to.without(from); len(gained) > 0 {
			p.report(harmless, "enum gains "+gained.String())
		}
	}
}

func (p *pair) compareDefault(from, to string) {
	switch {
	case from == to:
	case from == "" && p.alwaysSet:
		p.report(harmless, transition(keyDefault, from, to))
	default:
		p.report(behavesDifferently, transition(keyDefault, from, to))
	}
}

func (p *pair) compareNullable(from, to bool) {
	switch {
	case from == to:
	case from:
		p.report(tightened, "no longer nullable")
	case p.from.hasDefault():
		p.report(behavesDifferently, "now nullable, so null no longer gets the default")
	default:
		p.report(harmless, "now nullable")
	}
}

func (p *pair) compareFormat(from, to string) {
	was, is := p.from.checkedFormat(), p.to.checkedFormat()
	typedInCEL := func(format string) bool {
		return slices.Contains([]string{"byte", "date", "date-time", "duration"}, format)
	}
	switch detail := transition("format", from, to); {
	case is != "" && is != was && from == to:
		p.report(tightened, "format "+brief(to, 40)+" is now checked")
	case is != "" && is != was:
		p.report(tightened, detail)
	case from == to:
	case typedInCEL(from) || typedInCEL(to):
		p.reportRetyping(detail)
	default:
		p.report(harmless, detail)
	}
}

// checkedFormat is n's format if it makes the API server refuse anything, and otherwise empty.
// The lists follow apiextensions-apiserver's pkg/apiserver/validation/formats.go.
func (n node) checkedFormat() string {
	format := n.get("format").text()
	var checked []string
	switch n.typ() {
	case "integer":
		if n.bound("maximum").limit > math.MaxInt32 || n.bound("minimum").limit > -math.MinInt32 {
			checked = []string{"int32"}
		}
	case "number":
		checked = []string{"float"}
	case typeAny: // here even this format refuses what is not a string
		checked = []string{"password"}
		fallthrough
	case "string", typeIntString:
		format = strings.ReplaceAll(format, "-", "")
		checked = append(checked, "bsonobjectid", "uri", "email", "hostname", "ipv4", "ipv6", "cidr", "mac",
			"uuid", "uuid3", "uuid4", "uuid5", "isbn", "isbn10", "isbn13", "creditcard", "ssn", "hexcolor",
			"rgbcolor", "byte", "date", "duration", "datetime", "k8sshortname", "k8slongname")
	}
	if slices.Contains(checked, format) {
		return format
	}
	return ""
}

// bound is a minimum or a maximum. A minimum's limit is negated, so that lower is always stricter.
type bound struct {
	limit     float64
	exclusive bool
	text      string
}

// boundOf is the bound that a keyword makes exclusive, if any.
func boundOf(keyword string) string {
	switch keyword {
	case "exclusiveMaximum":
		return "maximum"
	case "exclusiveMinimum":
		return "minimum"
	}
	return ""
}

func (n node) bound(keyword string) bound {
	v := n.get(keyword)
	isMinimum := strings.HasPrefix(keyword, "min")
	if !v.present() || isMinimum && keyword != "minimum" && v.number() == 0 { // no size is below zero
		return bound{limit: math.Inf(1)}
	}
	b := bound{limit: v.number(), text: v.canonical()}
	if isMinimum {
		b.limit = -b.limit
	}
	for _, k := range n.object {
		if boundOf(k.name) == keyword && k.isTrue() {
			b.exclusive, b.text = true, b.text+" (exclusive)"
		}
	}
	return b
}

func (b bound) stricterThan(other bound) bool {
	return b.limit < other.limit || b.limit == other.limit && b.exclusive && !other.exclusive
}

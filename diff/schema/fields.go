package schema

import "slices"

func (p *pair) compareFields() {
	p.compareUnlisted()

	was, is := p.from.required(), p.to.required()
	names := slices.Concat(was, is, p.editedFields())
	if p.from.isResource() && !p.to.isResource() {
		names = append(names, "apiVersion", "kind", "metadata")
	}
	for _, name := range newSet(names) {
		demands := p.from.demands(name)
		p.compareField(name, demands || was.has(name), demands || is.has(name))
	}
}

// editedFields names the listed fields, but for those that are written alike and stand in like places.
func (p *pair) editedFields() (names []string) {
	alike := p.from.setting == p.to.setting && p.from.isResource() == p.to.isResource()
	for from, to := p.from.fields, p.to.fields; len(from)+len(to) > 0; {
		switch {
		case len(from) > 0 && len(to) > 0 && from[0].name == to[0].name:
			if !alike || from[0].raw != to[0].raw {
				names = append(names, from[0].name)
			}
			from, to = from[1:], to[1:]
		case len(to) == 0 || len(from) > 0 && from[0].name < to[0].name:
			names, from = append(names, from[0].name), from[1:]
		default:
			names, to = append(names, to[0].name), to[1:]
		}
	}
	return names
}

func (p *pair) compareField(name string, wasRequired, isRequired bool) {
	from, to := p.from.listed(name), p.to.listed(name)
	if wasRequired == isRequired && from.same(to) {
		return
	}
	step := intoField(name)
	switch {
	case from.present() && to.present():
		field := p.child(step, from, to)
		field.alwaysSet = wasRequired
		field.compare()
	case to.present() && !p.from.unlisted().present():
		p.child(step, slot{}, to).reportNewField(isRequired)
		return
	case from.present() && !p.to.unlisted().present():
		p.reportAt(step, losesData, "field removed")
		return
	case to.present():
		if !p.to.prunes() { // or else the loss of all unlisted fields has been reported
			p.child(step, p.from.unlisted(), to).summarize("field added where any value was kept", "field added in place of a map value")
		}
	case from.present():
		p.child(step, from, p.to.unlisted()).summarize("field no longer listed, but still kept", "field became a map value")
	}

	switch {
	case wasRequired == isRequired:
	case wasRequired:
		p.reportAt(step, harmless, "no longer required")
	case to.object().hasDefault():
		p.reportAt(step, harmless, "now required, but has a default")
	default:
		p.reportAt(step, demanded, "now required")
	}
}

// reportNewField classes a field that no stored object has.
func (p *pair) reportNewField(required bool) {
	switch {
	case p.to.hasDefault():
		detail := "field added with default " + brief(p.to.get(keyDefault).canonical(), 40)
		if observer := p.observerOfDefault(); observer != "" {
			p.report(undecided, detail+"; cannot tell whether "+observer+" still holds")
		} else {
			p.report(added, detail)
		}
	case required:
		p.report(demanded, "required field added")
	default:
		p.report(added, "field added")
	}
}

// neverSet reports whether a field is new, and stays absent from every stored object.
func (p *pair) neverSet(name string) bool {
	if p.from.typ() != "object" || p.from.listed(name).present() || p.from.unlisted().present() {
		return false
	}
	field := p.to.listed(name)
	return field.present() && !field.object().hasDefault()
}

// observerOfDefault names a constraint that may fail once stored objects gain the field at p.
// Uniqueness is not one: items that differed still differ when each gains the same new field.
func (p *pair) observerOfDefault() string {
	if p.parent.to.get("maxProperties").present() {
		return "maxProperties"
	}
	for above := p.parent; above != nil; above = above.parent {
		for _, keyword := range append(junctors(), keyEnum) {
			if len(above.to.get(keyword).raw) > len("[]") {
				return keyword
			}
		}
	}
	if p.outerRuleMayRead() {
		return "a rule"
	}
	return ""
}

// summarize reports a field that joins or leaves the listed ones as one change, which is as bad as
// the worst difference between its schema and that of the unlisted fields.
func (p *pair) summarize(amongUnknown, amongMapValues string) {
	detail := amongUnknown
	if from, to := p.parent.both(keyValues); from.isObject() || to.isObject() {
		detail = amongMapValues
	}
	inner := *p
	inner.found = &findings{}
	inner.compare()
	if result := inner.found.result(); result.Breaking() {
		p.report(max(tightened, inner.found.list[0].class), detail+": "+brief(result.Changes[0].Detail, 60))
	} else {
		p.report(harmless, detail)
	}
}

// compareUnlisted compares the fate of the fields that neither schema lists.
func (p *pair) compareUnlisted() {
	was, is := p.both(keyValues)
	if was.raw == is.raw && p.from.setting == p.to.setting && p.from.keepsUnknown() == p.to.keepsUnknown() {
		return
	}
	from, to := p.from.unlisted(), p.to.unlisted()
	switch {
	case is.raw == "false":
		if was.raw != "false" {
			p.report(tightened, "unknown fields are now refused")
		}
	case from.present() && to.present():
		p.descend(intoValues, from, to)
	case was.isObject():
		p.reportAt(intoValues, losesData, "map values are now pruned")
	case from.present():
		p.reportPruning(losesData, "unknown fields are now pruned")
	case is.isObject():
		p.reportAt(intoValues, added, "map values added")
	case to.present():
		p.reportPruning(harmless, "unknown fields are now kept")
	case was.raw == "false":
		p.report(harmless, "unknown fields are now pruned, not refused")
	}
}

func (p *pair) reportPruning(c class, detail string) {
	if !p.pruningTold {
		p.report(c, detail)
	}
	p.pruningTold = p.from.unpruned != p.to.unpruned
}

func (p *pair) compareItems() {
	from, to := p.both(keyItems)
	switch {
	case from.isObject() || to.isObject():
		p.descend(intoItems, p.from.items(), p.to.items())
	case p.from.typ() == "array" && p.from.keepsUnknown() && !p.to.keepsUnknown():
		p.reportPruning(losesData, "unknown fields are now pruned")
	}
	if tuple := from.present() && !from.isObject() || to.present() && !to.isObject(); tuple && p.differs(keyItems) {
		p.reportUnsupported(keyItems)
	}
}

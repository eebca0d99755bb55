package diff

import (
	"slices"
	"strings"

	"recorder/diff/schema"
	"recorder/snapshot"
)

// LostFieldSelector is the detail of a change that has a field's path, and concerns clients alone.
const LostFieldSelector = "no longer a field selector"

// inside lists the changes that keep a version's name: a version can break its clients all the same.
func (c comparison) inside(before, after *snapshot.Resource) ([]Change, error) {
	custom := before.CRD != nil && after.CRD != nil
	var changes []Change
	add := func(change Change, result schema.Result) {
		if !result.Empty() {
			change.Details, change.Descriptions, change.Breaking = result.Changes, result.Descriptions, result.Breaking()
			changes = append(changes, change)
		}
	}
	if custom {
		add(Change{Type: Schema}, schema.Result{Changes: definition(before, after)})
	}
	for _, is := range after.Versions {
		was := before.Version(is.Name)
		if !was.Served || !is.Served {
			continue
		}
		add(Change{Type: Subresources, Version: is.Name, From: strings.Join(was.Subresources, ","), To: strings.Join(is.Subresources, ",")},
			schema.Result{Changes: subresources(was, is, custom)})
		if !custom {
			continue
		}
		result, err := c.schemas.compare(before, was, after, is)
		if err != nil {
			return nil, err
		}
		selectors := setChanges(was.SelectableFields, is.SelectableFields, LostFieldSelector, "now a field selector")
		result.Changes = append(result.Changes, selectors...)
		add(Change{Type: Schema, Version: is.Name}, result)
		add(Change{Type: PrinterColumns, Version: is.Name}, schema.Result{Changes: columns(was.Columns, is.Columns)})
	}
	return changes, nil
}

// migration says how the new most stable version differs from the old one. While the old
// one is still served it is taken as it is now: its own changes are listed apart.
func (c comparison) migration(change *Change, before, after *snapshot.Resource) error {
	if before.CRD == nil || after.CRD == nil {
		return nil
	}
	if after.Version(change.From).Served {
		before = after
	}
	result, err := c.schemas.compare(before, before.Version(change.From), after, after.Version(change.To))
	change.Details, change.Descriptions = result.Changes, result.Descriptions
	return err
}

// definition compares what a CRD says for all its versions at once.
func definition(before, after *snapshot.Resource) []schema.Change {
	var changes []schema.Change
	note := func(path, was, is string, breaking bool) {
		if was != is {
			changes = append(changes, schema.Change{Path: path, Detail: was + " -> " + is, Breaking: breaking})
		}
	}
	note("scope", scope(before), scope(after), true)
	note("kind", before.Kind, after.Kind, true)
	// Without the webhook, versions are converted by renaming alone.
	note("conversion", before.CRD.Conversion, after.CRD.Conversion, after.CRD.Conversion == "None" && len(after.Versions) > 1)
	return changes
}

func scope(resource *snapshot.Resource) string {
	if resource.Namespaced {
		return "Namespaced"
	}
	return "Cluster"
}

func subresources(was, is snapshot.Version, custom bool) []schema.Change {
	changes := setChanges(was.Subresources, is.Subresources, "subresource removed", "subresource added")
	for i, change := range changes {
		if custom && change.Path == "status" && !change.Breaking {
			changes[i].Detail, changes[i].Breaking = "subresource added: status sent with the object is now ignored", true
		}
	}
	if none := (snapshot.Scale{}); was.Scale != is.Scale && was.Scale != none && is.Scale != none {
		gainedSelector := was.Scale == snapshot.Scale{SpecReplicas: is.Scale.SpecReplicas, StatusReplicas: is.Scale.StatusReplicas}
		detail := scalePaths(was.Scale) + " -> " + scalePaths(is.Scale)
		changes = append(changes, schema.Change{Path: "scale", Detail: detail, Breaking: !gainedSelector})
	}
	return changes
}

func scalePaths(scale snapshot.Scale) string {
	return strings.TrimSpace(scale.SpecReplicas + " " + scale.StatusReplicas + " " + scale.LabelSelector)
}

// setChanges calls each lost name breaking, and each gained one compatible.
func setChanges(was, is []string, lost, gained string) []schema.Change {
	var changes []schema.Change
	for _, name := range was {
		if !slices.Contains(is, name) {
			changes = append(changes, schema.Change{Path: name, Detail: lost, Breaking: true})
		}
	}
	for _, name := range is {
		if !slices.Contains(was, name) {
			changes = append(changes, schema.Change{Path: name, Detail: gained})
		}
	}
	return changes
}

// columns are for people, so no change to them is breaking.
func columns(was, is []snapshot.Column) []schema.Change {
	named := func(columns []snapshot.Column, name string) bool {
		return slices.ContainsFunc(columns, func(c snapshot.Column) bool { return c.Name == name })
	}
	var changes []schema.Change
	for _, column := range was {
		if !named(is, column.Name) {
			changes = append(changes, schema.Change{Path: column.Name, Detail: "column removed"})
		}
	}
	for _, column := range is {
		if !named(was, column.Name) {
			changes = append(changes, schema.Change{Path: column.Name, Detail: "column added"})
		} else if !slices.Contains(was, column) {
			detail := "column now shows " + column.JSONPath + " as " + column.Type
			changes = append(changes, schema.Change{Path: column.Name, Detail: detail})
		}
	}
	return changes
}

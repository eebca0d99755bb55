package readiness

import (
	"cmp"
	"slices"

	"recorder/snapshot"
)

// ManagedFields is the name of a rule.
const ManagedFields Rule = "managed-fields"

var managedFieldsRule = rule{ManagedFields, "A custom resource's managedFields name a version that its CRD drops", findManagedFields}

// findManagedFields finds the custom resources on which every server-side apply will fail,
// because an entry names a version that the CRD no longer lists. Built-in kinds shed
// such entries, and a version that is listed and switched off does no harm.
func findManagedFields(x *index) result {
	var findings []Finding
	for object := range x.objects.all {
		for _, gv := range droppedEntries(x.upgrade, object) {
			f := x.upgrade.finding(ManagedFields, object.at(gv), "")
			f.Message = "Dropped from the CRD while managedFields name it: every server-side apply to these objects fails, at any version."
			f.about(object)
			for _, write := range object.Writes {
				if write.APIVersion == gv {
					f.Evidence = append(f.Evidence, describeWrite(write))
				}
			}
			f.Steps = []Step{entriesStep(x, &f, object)}
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}

// droppedEntries lists the versions in an object's managedFields that its next CRD does not list.
func droppedEntries(up *upgrade, object liveObject) []snapshot.GroupVersion {
	next := up.Future.Resources[object.resource]
	if next == nil || next.CRD == nil || next.MostStable() == "" {
		return nil
	}
	var dropped []snapshot.GroupVersion
	for _, write := range object.Writes {
		if gv := write.APIVersion; gv.Group == next.Group && !next.Lists(gv.Version) && !slices.Contains(dropped, gv) {
			dropped = append(dropped, gv)
		}
	}
	return dropped
}

// entriesStep moves the entries at the finding's version, and at every dropped one, so that
// all findings on one object share a command.
func entriesStep(x *index, f *Finding, object liveObject) Step {
	next := x.upgrade.Future.Resources[object.resource]
	to := snapshot.ParseGroupVersion(cmp.Or(f.Replacement, next.At(next.MostStable()).GroupVersion().String()))
	edit := Edit{Entries: []Move{{snapshot.ParseGroupVersion(f.API), to}}}
	for _, gv := range droppedEntries(x.upgrade, object) {
		if gv != edit.Entries[0].From {
			edit.Entries = append(edit.Entries, Move{gv, to})
		}
	}
	do := "Move its managedFields entries to " + to.String() + ". A write at the old version brings them back:"
	if f.ReplacementPending {
		do = "Right after the new CRDs are in, move its managedFields entries to " + to.String() + ":"
	}
	return editStep(x, f, object, do, edit)
}

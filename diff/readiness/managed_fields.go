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
		next := x.upgrade.Future.Resources[object.resource]
		if next == nil || next.CRD == nil || next.MostStable() == "" {
			continue
		}
		for _, gv := range object.versions() {
			named := func(write snapshot.Write) bool { return write.APIVersion == gv }
			if gv.Group != next.Group || next.Lists(gv.Version) || !slices.ContainsFunc(object.Writes, named) {
				continue
			}
			f := x.upgrade.finding(ManagedFields, object.at(gv), "")
			f.Message = "Dropped from the CRD while managedFields name it: every server-side apply to these objects fails, at any version."
			f.about(object)
			for _, write := range object.Writes {
				if named(write) {
					f.Evidence = append(f.Evidence, describeWrite(write))
				}
			}
			when := "Once nothing writes it as " + gv.String()
			if f.ReplacementPending {
				when = "Right after the new CRDs are in"
			}
			to := cmp.Or(f.Replacement, next.At(next.MostStable()).GroupVersion().String())
			f.Steps = []Step{{Do: when + ", move the entries to " + to + ":", Run: rewriteEntries(object, gv, to).on(object)}}
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}

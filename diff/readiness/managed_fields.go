package readiness

import (
	"cmp"
	"slices"

	"recorder/snapshot"
)

// managedFields finds the custom resources on which every server-side apply will fail,
// because an entry names a version that the CRD no longer lists. Built-in kinds shed
// such entries, and a version that is listed and switched off does no harm.
func (a *assessment) managedFields() []Finding {
	var findings []Finding
	for object := range a.allObjects() {
		next := a.future.Resources[object.resource]
		if next == nil || next.CRD == nil || next.MostStable() == "" {
			continue
		}
		for _, gv := range versionsOn(object) {
			named := func(write snapshot.Write) bool { return write.APIVersion == gv }
			if gv.Group != next.Group || next.Lists(gv.Version) || !slices.ContainsFunc(object.Writes, named) {
				continue
			}
			f := a.finding(ManagedFields, object.at(gv), "")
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
	return findings
}

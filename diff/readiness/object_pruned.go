package readiness

import (
	"cmp"
	"slices"

	"recorder/diff/schema/impact"
	"recorder/diff/schema/server"
	"recorder/snapshot"
)

// ObjectPruned is the name of a rule.
const ObjectPruned Rule = "object-pruned"

var objectPrunedRule = rule{ObjectPruned, "An object loses a value that the new CRD has no field for", findObjectPruned}

// findObjectPruned also answers for the contents that the other rules on them need.
func findObjectPruned(x *index) result {
	loses := func(object *impact.Affected) bool { return len(object.Losses) > 0 }
	findings := make([]Finding, 0, x.contents.count(loses))
	shared := texts{}
	for id, object := range x.contents.affected {
		if !loses(object) {
			continue
		}
		losses := slices.SortedFunc(slices.Values(object.Losses), func(a, b impact.Loss) int {
			return cmp.Or(cmp.Compare(a.When, b.When), cmp.Compare(a.Field, b.Field))
		})
		first := losses[0]
		f := contentsFinding(ObjectPruned, id, first.Version, object)
		f.LosesData = true
		f.Message = "Data is lost: " + server.AnyItem(first.Field) + " is pruned " + whenLost(first) + "."
		for _, loss := range losses {
			f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceContents, Detail: loss.Field + " is not in " + loss.Version})
		}
		f.Steps = []Step{{
			Do: "Before the upgrade, move each value to the field that replaces it, or remove it, in " +
				whereToEdit(object.ManagedBy) + ".",
		}}
		if first.When == impact.IfStillStored {
			f.Steps = []Step{{
				Do: "Before the upgrade, write each object back so that it is stored in today's storage version, " +
					"and take " + first.Version + " out of the CRD's status.storedVersions.",
			}}
		}
		if x.contents[id].PrunedIfReplaced {
			f.Severity = Warning
			f.Message = "If the CRD is replaced and not applied, it loses preserveUnknownFields, and " +
				server.AnyItem(first.Field) + " is pruned."
		}
		shared.shareIn(&f)
		findings = append(findings, f)
	}
	return result{findings: findings, gaps: x.contents.coverage(x.Trial.SkipsContents)}
}

func whenLost(loss impact.Loss) string {
	switch loss.When {
	case impact.OnStore:
		return "at the next write, which stores the object as " + loss.Version
	case impact.OnWrite:
		return "at the next write at " + loss.Version
	case impact.IfStillStored:
		return "from each object that is still stored as " + loss.Version
	}
	return "as soon as the new CRD is installed"
}

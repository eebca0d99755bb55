package readiness

import (
	"fmt"
	"slices"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

// definitions is what changes inside the CRDs that the target brings, and what risks CRDs carry.
type definitions struct {
	changes []diff.Change
	hazards []diff.Hazard
}

func compareDefinitions(now, future snapshot.Surface, schemas diff.Schemas) (definitions, error) {
	before, after := snapshot.NewSurface(), snapshot.NewSurface()
	var found definitions
	for id, next := range future.Resources {
		if next.CRD == nil {
			continue
		}
		current := now.Resources[id]
		if next == current || next.CRD.VersionsOnly {
			// An installed CRD that is over a limit has shown that the limit does not apply to it.
			near := slices.DeleteFunc(diff.SizeHazards(next), func(h diff.Hazard) bool { return h.BytesLeft < 0 })
			found.hazards = append(found.hazards, near...)
			continue
		}
		hazards, err := diff.Hazards(next, schemas)
		if err != nil {
			return definitions{}, err
		}
		found.hazards = append(found.hazards, hazards...)
		if current != nil && (current.CRD == nil || !current.CRD.VersionsOnly) {
			before.Resources[id], after.Resources[id] = current, next
		}
	}
	changes, err := diff.Compare(before, after, schemas)
	found.changes = slices.DeleteFunc(changes, func(c diff.Change) bool { return len(c.Details) == 0 || c.Type == diff.PrinterColumns })
	return found, err
}

// changeFinding starts an info on a change inside a CRD.
func changeFinding(rule Rule, change diff.Change, objects objectIndex) Finding {
	f := Finding{Rule: rule, Severity: Info, API: strings.TrimSuffix(change.API().GroupVersion().String(), "/"), Resource: change.Resource}
	f.aboutCRD(objects, change.ResourceID())
	f.identity = f.Subject + " " + string(change.Type)
	for _, detail := range change.Details {
		text := detail.Path + ": " + detail.Detail
		if !detail.Breaking {
			text += " (compatible)"
		}
		f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceDiscovery, Detail: text})
	}
	return f
}

// hazardFinding starts a warning on a risk that a CRD carries.
func hazardFinding(rule Rule, hazard diff.Hazard, objects objectIndex) Finding {
	f := Finding{Rule: rule, Severity: Warning, API: hazard.Group, Resource: hazard.Name}
	f.aboutCRD(objects, hazard.ResourceID)
	f.identity = fmt.Sprint(f.Subject, " ", hazard.Type, " ", hazard.Version)
	f.Evidence = []Fact{{Source: snapshot.SourceDiscovery, Detail: hazard.Detail}}
	return f
}

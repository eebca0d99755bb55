package app

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

// OperatorChange is the upgrade of an operator, as far as its CRDs or Helm tell.
type OperatorChange struct {
	// Name is that in the catalog, or else the Helm release or the API group.
	Name string `json:"name"`
	// From is empty if it is not known.
	From string `json:"from"`
	To   string `json:"to"`
}

// DeletedCRD is a CRD that the API server deleted, and with it all its objects.
type DeletedCRD struct {
	Name string `json:"name"`
	// Recreated is set if a CRD of that name is there again. The objects did not come back with it.
	Recreated bool `json:"recreated,omitempty"`
}

// changedCRDs lists those of a surface that were another on an earlier one.
func changedCRDs(from, to snapshot.Surface) []*snapshot.Resource {
	return slices.DeleteFunc(to.Sorted(), func(after *snapshot.Resource) bool {
		before := from.Resources[after.ResourceID]
		return after.CRD == nil || before != nil && before.CRD != nil && before.CRD.Release == after.CRD.Release &&
			slices.EqualFunc(before.Versions, after.Versions, func(a, b snapshot.Version) bool {
				return a.Name == b.Name && a.Served == b.Served && a.Storage == b.Storage && a.Schema == b.Schema
			})
	})
}

// operatorChanges names the releases behind the CRDs that changed. The Helm releases are those upgraded meanwhile.
func operatorChanges(from, to snapshot.Surface, helm []snapshot.HelmRelease) []OperatorChange {
	var changes []OperatorChange
	known := map[*catalog.Operator]OperatorChange{}
	for _, crd := range changedCRDs(from, to) {
		change := OperatorChange{Name: crd.Group, To: crd.CRD.Release}
		if before := from.Resources[crd.ResourceID]; before != nil && before.CRD != nil {
			change.From = before.CRD.Release
		}
		if operator := operatorOf(crd.ResourceID); operator != nil {
			if _, found := known[operator]; !found {
				known[operator] = OperatorChange{operator.Name, operator.On(from, nil).Release(), operator.On(to, helm).Release()}
			}
			change = OperatorChange{operator.Name, cmp.Or(known[operator].From, change.From), cmp.Or(known[operator].To, change.To)}
		}
		if i := slices.IndexFunc(helm, func(release snapshot.HelmRelease) bool { return ships(release, crd) }); i >= 0 && change.To == "" {
			change.Name, change.To = "Helm release "+helm[i].String(), strings.TrimSpace(helm[i].Chart+" "+helm[i].ChartVersion)
		}
		if change.To != "" && change.To != change.From && !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return changes
}

func operatorOf(id snapshot.ResourceID) *catalog.Operator {
	for _, operator := range catalog.Operators() {
		if operator.Kind(id) != nil {
			return operator
		}
	}
	return nil
}

func ships(release snapshot.HelmRelease, crd *snapshot.Resource) bool {
	isIt := func(manifest snapshot.Manifest) bool { return manifest.IsCRD() && manifest.Name == crd.String() }
	return slices.ContainsFunc(release.Manifests, isIt) || slices.Contains(release.CRDsFolder, crd.String())
}

// releasesWithin lists the Helm releases whose current revision was made during a walk. Earlier revisions are not recorded.
func (p *past) releasesWithin(w walk) ([]snapshot.HelmRelease, error) {
	last := len(w.moments) - 1
	if len(changedCRDs(w.surfaces[0], w.surfaces[last])) == 0 {
		return nil, nil
	}
	helm, err := p.Record(snapshot.SourceHelm)
	return slices.DeleteFunc(snapshot.NewScan(snapshot.Records{helm}).Releases, func(release snapshot.HelmRelease) bool {
		return release.Time.Before(w.moments[0].Time.Add(-time.Second)) || release.Time.After(w.moments[last].Time)
	}), err
}

// deletedCRDs goes by UIDs, so it also finds a CRD that was back by the next observation. One from a file has none.
func (w walk) deletedCRDs() []DeletedCRD {
	var deleted []DeletedCRD
	first, last := w.surfaces[0], w.surfaces[len(w.surfaces)-1]
	for _, before := range first.Sorted() {
		if before.CRD == nil || before.CRD.UID == "" {
			continue
		}
		after := last.Resources[before.ResourceID]
		if after == nil || after.CRD != nil && after.CRD.UID != "" && after.CRD.UID != before.CRD.UID {
			deleted = append(deleted, DeletedCRD{Name: before.String(), Recreated: after != nil})
		}
	}
	return deleted
}

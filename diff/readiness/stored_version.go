package readiness

import (
	"fmt"
	"strings"

	"recorder/snapshot"
)

// StoredVersion is the name of a rule.
const StoredVersion Rule = "stored-version"

// OfferStop is the remedy for a CRD that cannot get to its target in one upgrade.
const OfferStop snapshot.Remedy = "offer-stop"

var storedVersionRule = rule{StoredVersion, "A CRD drops a version in which objects may still be stored", findStoredVersion}

// findStoredVersion finds the CRDs that the API server will refuse to update, because the
// new definition drops a version in which etcd may still hold objects.
func findStoredVersion(x *index) result {
	var findings []Finding
	for id, resource := range x.Now.Resources {
		next := x.upgrade.Future.Resources[id]
		if resource.CRD == nil || next == nil || next.CRD == nil {
			continue
		}
		stored := storedVersions(resource)
		for _, version := range stored {
			if next.Lists(version) {
				continue
			}
			f := x.upgrade.finding(StoredVersion, id.At(version), "")
			f.Message = "Dropped from the new CRD while objects may be stored in it: the API server refuses the new CRD."
			f.aboutCRD(x.objects, id)
			f.Evidence = []Fact{{Source: snapshot.SourceDiscovery, Detail: "status.storedVersions is " + strings.Join(stored, ", ")}}
			f.planMigration(x, resource)
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}

// planMigration gives the steps that move every object to a version that both definitions list.
func (f *Finding) planMigration(x *index, resource *snapshot.Resource) {
	id, storage := resource.ResourceID, x.upgrade.lastingStorage(resource)
	if storage == "" {
		f.Steps = []Step{bridgeStep(x, resource)}
		return
	}
	losers, sure := rewriteLosses(x, resource)
	for _, object := range losers {
		detail := fmt.Sprintf("%s %s would lose %s", id.Name, object.ObjectName, object.Losses[0].Field)
		f.Evidence = append(f.Evidence, Fact{Source: snapshot.SourceContents, Detail: detail})
	}
	switch {
	case len(losers) > 0:
		f.Steps = []Step{losingStep(losers...)}
		return
	case !sure:
		f.Steps = []Step{uncheckedStep}
		return
	case storage != resource.Storage():
		f.Steps = []Step{switchStep(x, id, storage)}
	}
	list, _ := x.objects.list(id)
	do := fmt.Sprintf("Write every object once, so that etcd holds it as %s, and then shorten storedVersions:", storage)
	f.Steps = append(f.Steps, onCRD(x.objects, id, do, func(crd Scanned) StorageMigration {
		return StorageMigration{
			CRD: crd, API: id.At(x.upgrade.lastingVersion(resource)), Storage: storage,
			Kind: resource.Kind, Objects: list.Objects, RestsOnContents: x.upgrade.rewriteOf(resource).MayLose(),
		}
	}))
}

func switchStep(x *index, id snapshot.ResourceID, storage string) Step {
	crd, _ := x.objects.findCRD(id)
	if deployer := crd.ManagedBy.Deployer; deployer == snapshot.ArgoCD || deployer == snapshot.FluxKustomization {
		return Step{Do: fmt.Sprintf("Make %s the storage version in the source of %s, which would undo a change in the cluster.",
			storage, crd.ManagedBy)}
	}
	return onCRD(x.objects, id, fmt.Sprintf("Make %s the storage version:", storage), func(crd Scanned) StorageSwitch {
		return StorageSwitch{crd, storage}
	})
}

// bridgeStep is for two definitions with no version in common.
func bridgeStep(x *index, resource *snapshot.Resource) Step {
	id := resource.ResourceID
	if list, listed := x.objects.list(id); listed && list.Count == 0 && resource.MostStable() != "" {
		return Step{
			Do:  "It has no objects, so delete the CRD right before the upgrade, which creates it again:",
			Run: ifEmpty(id.At(resource.MostStable()), kubectl("delete", crds, snapshot.ObjectName{Name: id.String()})),
		}
	}
	const do = "First install a release whose CRD serves both %s and %s."
	return Step{Do: fmt.Sprintf(do, resource.Storage(), x.upgrade.Future.Resources[id].Storage()), Remedy: OfferStop}
}

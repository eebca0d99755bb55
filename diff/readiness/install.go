package readiness

import (
	"fmt"
	"slices"
	"strings"

	"recorder/snapshot"
)

// isInstalledByHelm reports whether a CRD is in a Helm release's templates, today or after the upgrade.
func isInstalledByHelm(x *index, id snapshot.ResourceID) bool {
	crd, _ := x.objects.findCRD(id)
	templated := func(upgrade chartUpgrade) bool { return upgrade.templated[id] }
	return slices.ContainsFunc(x.releases.all, templated) || crd.Helm.Owner.Name != "" && !x.releases.drop(id)
}

// upgradeStep is the upgrade itself. Its name is the target's, and its paths are where the CRDs are, if they can be read again.
func upgradeStep(x *index, name string, paths []string) Step {
	step := Step{When: During}
	deployers := deployersOfTarget(x)
	bare := !slices.ContainsFunc(x.Target.Chart, func(m snapshot.Manifest) bool { return !m.IsCRD() })
	switch {
	case len(x.Target.CRDs)+len(x.Target.Operators) == 0:
		step.Do = "Upgrade Kubernetes to " + name + "."
		if x.Target.Like != nil {
			step.Do = "Upgrade the cluster: " + name + "."
		}
	case len(deployers) > 0:
		step.Do = fmt.Sprintf("Upgrade %s to %s.", strings.Join(deployers, " and "), name)
		if slices.ContainsFunc(x.Target.Chart, func(m snapshot.Manifest) bool { return m.ChartFile.InCRDs() }) {
			step.Do += " Helm does not upgrade the CRDs in the chart's crds folder, so apply those first, and no others."
		}
	case bare && len(paths) > 0 && len(x.Target.Rendered) == 0:
		words := []string{"kubectl", "apply", "--server-side", "--force-conflicts", "--recursive"}
		for _, path := range paths {
			words = append(words, "--filename="+path)
		}
		step.Do, step.Run = "Install the CRDs of "+name+", and upgrade the operator to that release:", command(words...)
	default:
		step.Do = "Upgrade the operator to " + name + ", its CRDs included."
	}
	return step
}

// deployersOfTarget names what installs the operator and its CRDs today, and so must upgrade them.
func deployersOfTarget(x *index) []string {
	var names []string
	for _, upgrade := range x.releases.all {
		names = append(names, deployerOf(upgrade.release).String())
	}
	for _, release := range ownReleases(x.Target.Operators, x.Evidence.Scan.Releases) {
		names = append(names, deployerOf(&release).String())
	}
	for id, next := range x.upgrade.Future.Resources {
		if crd, _ := x.objects.findCRD(id); next != x.Now.Resources[id] && crd.ManagedBy.Deployer != "" {
			names = append(names, crd.ManagedBy.String())
		}
	}
	return distinct(names)
}

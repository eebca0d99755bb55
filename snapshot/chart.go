package snapshot

import "strings"

// ChartFile is the file of a chart that a manifest came from, as Helm names it in what it renders:
// op/templates/all.yaml, op/crds/a.yaml or op/charts/sub/crds/a.yaml. It is empty for any other manifest.
type ChartFile string

// Chart is the name of the outermost chart.
func (f ChartFile) Chart() string {
	name, _, _ := strings.Cut(string(f), "/")
	return name
}

// InCRDs reports whether the file is in the crds folder of its chart. Helm installs
// those once and keeps them out of the release, so it never upgrades or deletes them.
func (f ChartFile) InCRDs() bool {
	steps := strings.Split(string(f), "/")
	if steps[0] == "crds" && len(steps) == 2 { // early releases of Helm 3 leave the chart out
		return true
	}
	for len(steps) > 3 && steps[1] == "charts" {
		steps = steps[2:]
	}
	return len(steps) > 2 && steps[1] == "crds"
}

// HelmMarks are what Helm reads on a live object before it adopts or deletes it.
type HelmMarks struct {
	// Owner is the release that may adopt the object.
	Owner ObjectName `json:"owner,omitzero"`
	// Kept is set if Helm leaves the object in place when its chart drops it.
	Kept bool `json:"kept,omitempty"`
}

// The label and the annotations behind HelmMarks.
const (
	ManagedByLabel             = "app.kubernetes.io/managed-by"
	ReleaseNameAnnotation      = "meta.helm.sh/release-name"
	ReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
	ResourcePolicyAnnotation   = "helm.sh/resource-policy"
)

// HelmMarksOf reads the marks as exactly as Helm does in an upgrade.
func HelmMarksOf(labels, annotations map[string]string) HelmMarks {
	marks := HelmMarks{Kept: annotations[ResourcePolicyAnnotation] == "keep"}
	if labels[ManagedByLabel] == "Helm" {
		marks.Owner = releaseOf(annotations)
	}
	return marks
}

func releaseOf(annotations map[string]string) ObjectName {
	return ObjectName{Namespace: annotations[ReleaseNamespaceAnnotation], Name: annotations[ReleaseNameAnnotation]}
}

// Chart is a chart that was rendered, as its Chart.yaml calls it.
type Chart struct {
	Name, Version string
	// ByDefaults is set if it was given no values.
	ByDefaults bool
}

func (c Chart) String() string { return c.Name + " " + c.Version }

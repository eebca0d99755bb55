package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Labels is an object's labels as "key=value,key=value", in order. Neither
// part can hold a comma or an equals sign, and one string decodes far faster than a map.
type Labels string

// LabelsOf encodes a label map.
func LabelsOf(labels map[string]string) Labels {
	pairs := slices.Sorted(maps.Keys(labels))
	for i, key := range pairs {
		pairs[i] = key + "=" + labels[key]
	}
	return Labels(strings.Join(pairs, ","))
}

// Get returns the value of a label, or "".
func (l Labels) Get(key string) string {
	for pair := range strings.SplitSeq(string(l), ",") {
		if name, value, _ := strings.Cut(pair, "="); name == key {
			return value
		}
	}
	return ""
}

// Deployer is a kind of thing that applies objects on people's behalf.
type Deployer string

// The deployers that mark what they apply.
const (
	ArgoCD            Deployer = "Argo CD application"
	FluxKustomization Deployer = "Flux Kustomization"
	FluxHelmRelease   Deployer = "Flux HelmRelease"
	Helm              Deployer = "Helm release"
)

// ManagedBy is the Argo CD application, Flux object or Helm release behind an object.
type ManagedBy struct {
	Deployer Deployer `json:"deployer"`
	ObjectName
}

func (m ManagedBy) String() string {
	if m.Deployer == "" {
		return ""
	}
	return string(m.Deployer) + " " + m.ObjectName.String()
}

// ManagedByOf reads the marks that deployers leave. Flux and Argo CD come before
// Helm, because a fix made behind their backs would be undone.
func ManagedByOf(labels, annotations map[string]string) ManagedBy {
	application, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	for _, candidate := range []ManagedBy{
		{FluxHelmRelease, ObjectName{labels["helm.toolkit.fluxcd.io/namespace"], labels["helm.toolkit.fluxcd.io/name"]}},
		{FluxKustomization, ObjectName{labels["kustomize.toolkit.fluxcd.io/namespace"], labels["kustomize.toolkit.fluxcd.io/name"]}},
		{ArgoCD, ObjectName{Name: cmp.Or(application, labels["argocd.argoproj.io/instance"])}},
		{Helm, releaseOf(annotations)},
	} {
		if candidate.Name != "" {
			return candidate
		}
	}
	return ManagedBy{}
}

package main

import (
	"cmp"
	"fmt"

	"recorder/snapshot"
)

// correction is a fact about a group version that its types do not tell.
type correction struct {
	apiVersion string
	// resource is empty where the fact holds for all of them.
	resource            string
	introduced, removed snapshot.Minor
	byDefault           bool
}

// corrections were measured on real API servers with every API and feature gate on.
//
// One measurement is left out: a flag could revive the betas that 1.16 removed until
// 1.18, but Kubernetes names 1.16 as their end, and so does the table.
var corrections = []correction{
	// The server dropped these alphas while their types stayed in k8s.io/api.
	{apiVersion: "discovery.k8s.io/v1alpha1", removed: 17},
	{apiVersion: "rbac.authorization.k8s.io/v1alpha1", removed: 23},
	{apiVersion: "scheduling.k8s.io/v1alpha1", resource: "priorityclasses", removed: 23},
	{apiVersion: "storage.k8s.io/v1alpha1", resource: "volumeattachments", removed: 23},
	{apiVersion: "node.k8s.io/v1alpha1", removed: 24},
	{apiVersion: "networking.k8s.io/v1alpha1", resource: "ipaddresses", removed: 31},
	{apiVersion: "networking.k8s.io/v1alpha1", resource: "servicecidrs", removed: 31},

	// The types came a release before the server had them.
	{apiVersion: "flowcontrol.apiserver.k8s.io/v1alpha1", introduced: 18},

	// A new version of a beta that was on before new betas were switched off.
	{apiVersion: "flowcontrol.apiserver.k8s.io/v1beta3", byDefault: true},
}

// correct applies the corrections, and fails on one that changes nothing.
func (h history) correct() error {
	for _, c := range corrections {
		changed := false
		for api, l := range h {
			if api.GroupVersion().String() != c.apiVersion || c.resource != "" && c.resource != api.Resource {
				continue
			}
			before := *l
			if c.removed != 0 {
				l.remove(c.removed)
			}
			l.introduced = cmp.Or(c.introduced, l.introduced)
			l.byDefault = l.byDefault || c.byDefault
			changed = changed || *l != before
		}
		if !changed {
			return fmt.Errorf("the correction %+v changes nothing; delete it", c)
		}
	}
	return nil
}

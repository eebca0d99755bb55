package app

import (
	"testing"

	"recorder/diff/readiness"
	"recorder/snapshot"
)

func TestABaselineIsOfOneCluster(t *testing.T) {
	saved := readiness.Report{Cluster: "default", ClusterUID: "1"}
	for _, test := range []struct {
		name     string
		cluster  snapshot.Cluster
		given    string
		accepted bool
	}{
		{"the same cluster", snapshot.Cluster{Name: "default", UID: "1"}, "", true},
		{"under another context name", snapshot.Cluster{Name: "ci", UID: "1"}, "", true},
		{"with no right to read its UID", snapshot.Cluster{Name: "default"}, "", true},
		{"manifests alone", snapshot.Cluster{}, "", true},
		{"another with the same context name", snapshot.Cluster{Name: "default", UID: "2"}, "", false},
		{"another name and no UID", snapshot.Cluster{Name: "prod"}, "", false},
		{"another name that was given", snapshot.Cluster{Name: "default", UID: "1"}, "prod", false},
	} {
		l := &loaded{cluster: test.cluster, baseline: baseline{Report: Report{Report: saved}}}
		if err := l.nameCluster(History{Name: test.given}); (err == nil) != test.accepted {
			t.Errorf("%s: %v", test.name, err)
		}
	}
}

package app

import "fmt"

// baseline is an earlier report, and the file that it is from.
type baseline struct {
	Report
	path string
}

// addBaseline can go only by a name that was given. nameCluster looks again once the cluster is known.
func (l *loaded) addBaseline(h History, path string) error {
	if path == "" {
		return nil
	}
	report, err := ReadReport(path)
	if err != nil {
		return err
	}
	l.baseline, l.Policy.Baseline = baseline{report, path}, report.Findings
	return l.nameCluster(h)
}

// nameCluster settles which cluster the report is of, and refuses the baseline of another,
// whose findings have the same ids and would pass those of this one.
func (l *loaded) nameCluster(h History) error {
	l.Cluster, l.ClusterUID = h.nameOf(l.cluster), l.cluster.UID
	baseline, path := l.baseline.Report, l.baseline.path
	hasUIDs := baseline.ClusterUID != "" && l.ClusterUID != ""
	otherName := baseline.Cluster != "" && l.Cluster != "" && baseline.Cluster != l.Cluster
	const try = "save a baseline of this cluster with -o json"
	switch {
	case hasUIDs && baseline.ClusterUID != l.ClusterUID:
		return fmt.Errorf("the baseline %s is of cluster %s with UID %s, not of %s with UID %s; %s",
			path, baseline.Cluster, baseline.ClusterUID, l.Cluster, l.ClusterUID, try)
	// One cluster's context may have another name on each machine, but a name that is given is meant.
	case otherName && (!hasUIDs || h.Name != ""):
		return fmt.Errorf("the baseline %s is of cluster %s, not of %s; %s, or give its name with --cluster-name",
			path, baseline.Cluster, l.Cluster, try)
	}
	return nil
}

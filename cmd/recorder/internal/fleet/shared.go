package fleet

import (
	"cmp"
	"slices"

	"recorder/diff/readiness"
)

// Cause is what blockers have in common whatever their subject, cluster and target.
type Cause struct {
	Rule     readiness.Rule `json:"rule"`
	API      string         `json:"api"`
	Resource string         `json:"resource"`
}

// SharedCause blocks more than one cluster.
type SharedCause struct {
	Cause
	Clusters []string `json:"clusters"`
	// Subjects are the very same blocker in more than one cluster, so that one fix may clear them all.
	Subjects []SharedSubject `json:"subjects"`
}

// SharedSubject is a finding that has the same ID in several clusters.
type SharedSubject struct {
	ID       string   `json:"id"`
	Subject  string   `json:"subject"`
	Clusters []string `json:"clusters"`
}

// blocker is what a fleet keeps of a finding.
type blocker struct {
	Cause
	id, subject string
}

func blockerOf(f readiness.Finding) blocker {
	return blocker{Rule: f.Rule, API: f.API, Resource: f.Resource, id: f.ID, subject: f.Subject}
}

// sharedCauses puts the causes and subjects of the most clusters first.
func sharedCauses(clusters []Cluster) []SharedCause {
	causes, subjects := map[Cause][]string{}, map[Cause]map[string]SharedSubject{}
	byName := func(a, b Cluster) int { return cmp.Compare(a.Cluster, b.Cluster) }
	for _, cluster := range slices.SortedFunc(slices.Values(clusters), byName) {
		for _, b := range cluster.blockers {
			if subjects[b.Cause] == nil {
				subjects[b.Cause] = map[string]SharedSubject{}
			}
			causes[b.Cause] = appendOnce(causes[b.Cause], cluster.Cluster)
			subjects[b.Cause][b.id] = SharedSubject{
				ID:       b.id,
				Subject:  b.subject,
				Clusters: appendOnce(subjects[b.Cause][b.id].Clusters, cluster.Cluster),
			}
		}
	}

	shared := []SharedCause{}
	for cause, names := range causes {
		if len(names) < 2 {
			continue
		}
		same := []SharedSubject{}
		for _, subject := range subjects[cause] {
			if len(subject.Clusters) > 1 {
				same = append(same, subject)
			}
		}
		slices.SortFunc(same, func(a, b SharedSubject) int {
			return cmp.Or(cmp.Compare(len(b.Clusters), len(a.Clusters)), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.ID, b.ID))
		})
		shared = append(shared, SharedCause{Cause: cause, Clusters: names, Subjects: same})
	}
	slices.SortFunc(shared, func(a, b SharedCause) int {
		return cmp.Or(
			cmp.Compare(len(b.Clusters), len(a.Clusters)),
			cmp.Compare(a.API, b.API),
			cmp.Compare(a.Resource, b.Resource),
			cmp.Compare(a.Rule, b.Rule),
		)
	})
	return shared
}

// appendOnce relies on equal names arriving one after another.
func appendOnce(names []string, name string) []string {
	if len(names) > 0 && names[len(names)-1] == name {
		return names
	}
	return append(names, name)
}

package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
)

// revision is what the labels of one Secret or ConfigMap say.
type revision struct {
	release, holder snapshot.ObjectName
	number          int
	status          string
}

func revisionOf(meta *metav1.ObjectMeta) (revision, bool) {
	number, err := strconv.Atoi(meta.Labels["version"])
	return revision{
		release: snapshot.ObjectName{Namespace: meta.Namespace, Name: meta.Labels["name"]},
		holder:  snapshot.ObjectName{Namespace: meta.Namespace, Name: meta.Name},
		number:  number,
		status:  meta.Labels["status"],
	}, err == nil && meta.Labels["name"] != ""
}

func (r revision) String() string { return fmt.Sprintf("release %s revision %d", r.release, r.number) }

// upgradeBases picks, as `helm upgrade` does, each release's highest deployed revision,
// or else its latest if that is failed or superseded. The result is keyed by holder.
func upgradeBases(revisions []revision) map[snapshot.ObjectName]revision {
	slices.SortFunc(revisions, func(a, b revision) int { return cmp.Compare(a.number, b.number) })
	latest, deployed := map[snapshot.ObjectName]revision{}, map[snapshot.ObjectName]revision{}
	for _, revision := range revisions {
		latest[revision.release] = revision
		if revision.status == "deployed" {
			deployed[revision.release] = revision
		}
	}
	bases := map[snapshot.ObjectName]revision{}
	for release, revision := range latest {
		if revision.status == "uninstalled" { // an earlier revision may still be marked deployed
			continue
		}
		if base, ok := deployed[release]; ok {
			bases[base.holder] = base
		} else if revision.status == "failed" || revision.status == "superseded" {
			bases[revision.holder] = revision
		}
	}
	return bases
}

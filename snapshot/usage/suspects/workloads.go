package suspects

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

type workloadKind struct {
	name     string
	resource snapshot.ResourceID
}

var workloadKinds = []workloadKind{
	{"Deployment", snapshot.ResourceID{Group: "apps", Name: "deployments"}},
	{"StatefulSet", snapshot.ResourceID{Group: "apps", Name: "statefulsets"}},
	{"DaemonSet", snapshot.ResourceID{Group: "apps", Name: "daemonsets"}},
	{"CronJob", snapshot.ResourceID{Group: "batch", Name: "cronjobs"}},
	{"Job", snapshot.ResourceID{Group: "batch", Name: "jobs"}},
	{"Pod", snapshot.ResourceID{Name: "pods"}},
}

// workload is the little that is read of any of the kinds. Environments and arguments are never decoded.
type workload struct {
	Metadata struct {
		Name, Namespace string
		OwnerReferences []struct{ Kind, Name string }
	}
	Spec spec
}

// spec is a pod's, or leads to one through templates.
type spec struct {
	ServiceAccountName    string
	Containers            []struct{ Image string }
	Template, JobTemplate *struct{ Spec spec }
}

func (s *spec) ofPods() *spec {
	if template := cmp.Or(s.Template, s.JobTemplate); template != nil {
		return template.Spec.ofPods()
	}
	return s
}

// mostNamespaces is where one list of the whole cluster becomes cheaper than one for each namespace.
const mostNamespaces = 10

// readWorkloads gives those of some namespaces, by their service account.
func readWorkloads(
	ctx context.Context, client *cluster.Client, surface snapshot.Surface, namespaces []string,
) (map[snapshot.ObjectName][]snapshot.Workload, error) {
	if len(namespaces) > mostNamespaces {
		namespaces = []string{""}
	}
	var (
		mutex sync.Mutex
		lists errgroup.Group
		found = map[snapshot.ObjectName][]snapshot.Workload{}
	)
	for _, kind := range workloadKinds {
		for _, namespace := range namespaces {
			lists.Go(func() error {
				api := kind.resource.At(surface.OfferedFirst(kind.resource))
				listing := cluster.Listing{API: api, Namespace: namespace, Accept: cluster.JSON}
				err := client.List(ctx, listing, func(item cluster.Item) error {
					var read workload
					err := json.Unmarshal(item.Raw, &read)
					mutex.Lock()
					defer mutex.Unlock()
					read.addTo(found, kind.name)
					return err
				})
				if err != nil {
					return fmt.Errorf("%s: %s", kind.resource.Name, cluster.Reason(err))
				}
				return nil
			})
		}
	}
	err := lists.Wait()
	for account, workloads := range found {
		slices.SortFunc(workloads, func(a, b snapshot.Workload) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), slices.Compare(a.Images, b.Images))
		})
		found[account] = slices.CompactFunc(workloads, func(a, b snapshot.Workload) bool { return a.Kind == b.Kind && a.Name == b.Name })
	}
	return found, err
}

// addTo leaves out what another of the kinds stands for, and names what an operator runs after its owner.
func (w *workload) addTo(found map[snapshot.ObjectName][]snapshot.Workload, kind string) {
	named := snapshot.Workload{Kind: kind, Name: w.Metadata.Name}
	for _, owner := range w.Metadata.OwnerReferences {
		if owner.Kind == "ReplicaSet" || slices.ContainsFunc(workloadKinds, func(k workloadKind) bool { return k.name == owner.Kind }) {
			return
		}
		if kind == "Pod" {
			named.Kind, named.Name = owner.Kind, owner.Name
		}
	}
	pods := w.Spec.ofPods()
	for _, container := range pods.Containers {
		named.Images = append(named.Images, container.Image)
	}
	account := snapshot.ObjectName{Namespace: w.Metadata.Namespace, Name: cmp.Or(pods.ServiceAccountName, "default")}
	found[account] = append(found[account], named)
}

// Package objects reads what object metadata and admission rules say about API
// versions. Of an annotation it keeps at most an apiVersion or a deployer's name.
package objects

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/lifecycle"
)

var (
	secrets    = snapshot.ResourceID{Name: "secrets"}
	namespaces = snapshot.ResourceID{Name: "namespaces"}
)

// Options narrow a scan.
type Options struct {
	// Secrets allows listing Secrets, for their owner references.
	Secrets  bool
	Progress func(done, total int)
}

// Scanned lists the resources whose objects a scan reads: those that can be
// written, once each. Events are left out, as nothing applies them again.
func Scanned(surface snapshot.Surface, withSecrets bool) []*snapshot.Resource {
	return slices.DeleteFunc(surface.Sorted(), func(r *snapshot.Resource) bool {
		stored := r.MostStable() != "" && r.Allows("list") && (r.Allows("update") || r.Allows("patch"))
		event := r.Kind == "Event" && lifecycle.HasGroup(r.Group)
		alias := slices.ContainsFunc(lifecycle.Versions(r.ResourceID), func(entry lifecycle.Entry) bool {
			return surface.Resources[entry.Successor] != nil
		})
		return !stored || event || alias || r.ResourceID == secrets && !withSecrets
	})
}

// Scan fills the scan's Lists, Namespaces and Admission.
func Scan(ctx context.Context, client *cluster.Client, surface snapshot.Surface, scan *snapshot.Scan, options Options) snapshot.Coverage {
	resources := slices.DeleteFunc(Scanned(surface, options.Secrets), func(r *snapshot.Resource) bool {
		return len(scan.Scope) > 0 && !r.Namespaced
	})
	var (
		failures cluster.Failures
		lists    errgroup.Group
		done     atomic.Int64
	)
	lists.SetLimit(cluster.Concurrency)
	scan.Lists = make([]snapshot.ObjectList, len(resources))
	for i, resource := range resources {
		lists.Go(func() error {
			list, err := listObjects(ctx, client, surface, resource, scan)
			if err != nil {
				list.Problem = cluster.Reason(err)
				failures.Add(resource.String(), err)
			}
			scan.Lists[i] = list
			if options.Progress != nil {
				options.Progress(int(done.Add(1)), len(resources))
			}
			return nil
		})
	}
	_ = lists.Wait() // failures are collected, not returned
	if len(scan.Scope) == 0 {
		scan.Admission = admissionRules(ctx, client, surface, &failures)
	}
	for _, name := range scan.Scope {
		// A namespace whose labels may not be read has an unknown owner, and is scanned all the same.
		if namespace, err := readNamespace(ctx, client, name); err == nil {
			scan.Namespaces = append(scan.Namespaces, namespace)
		} else if !cluster.IsForbidden(err) { // a misspelt one would list as empty, and look ready
			failures.Add("namespace "+name, err)
		}
	}

	total := 0
	for _, list := range scan.Lists {
		total += list.Count
	}
	summary := fmt.Sprintf("%s of %s", snapshot.Count(total, "object"), snapshot.Count(len(resources), "resource"))
	if !options.Secrets {
		summary += ", without Secrets"
	}
	return failures.Coverage(snapshot.SourceObjects, summary, "recorder rbac")
}

func listObjects(ctx context.Context, client *cluster.Client, surface snapshot.Surface, resource *snapshot.Resource, scan *snapshot.Scan) (snapshot.ObjectList, error) {
	listing := cluster.Listing{API: resource.At(versionToList(surface, resource)), Cached: true}
	if resource.CRD != nil && resource.CRD.Conversion != "None" || resource.CRD == nil && !lifecycle.HasGroup(resource.Group) {
		// A cache that is fed through a failing webhook falls behind without saying so.
		listing.Timeout, listing.Cached = cluster.ExtensionTimeout, false
	}
	found := newCollector(resource)
	for _, listing.Namespace = range scan.Reach() {
		err := client.ListMetadata(ctx, listing, func(meta *metav1.ObjectMeta) {
			found.add(meta)
			if resource.ResourceID == namespaces {
				scan.Namespaces = append(scan.Namespaces, snapshot.Namespace{Name: meta.Name, Labels: snapshot.LabelsOf(meta.Labels)})
			}
		})
		if err != nil {
			return found.finish(), err
		}
	}
	return found.finish(), nil
}

// readNamespace asks in two ways, since a namespace's own roles can grant only get, and the recorder's grants only list.
func readNamespace(ctx context.Context, client *cluster.Client, name string) (snapshot.Namespace, error) {
	var found metav1.PartialObjectMetadata
	listing := cluster.Listing{API: namespaces.At("v1"), Selectors: cluster.ByName(name)}
	err := client.ListMetadata(ctx, listing, func(meta *metav1.ObjectMeta) { found.ObjectMeta = *meta })
	if cluster.IsForbidden(err) {
		var response cluster.Response
		if response, err = client.Get(ctx, cluster.Request{Path: listing.Path() + "/" + name, Accept: cluster.JSON}); err == nil {
			err = response.Decode(&found)
		}
	} else if err == nil && found.Name == "" {
		err = &cluster.StatusError{Code: http.StatusNotFound, Message: "there is no such namespace"}
	}
	return snapshot.Namespace{Name: name, Labels: snapshot.LabelsOf(found.Labels)}, err
}

// versionToList avoids deprecated versions, which would trip the metric that the scan
// itself reads, and prefers the storage version, which needs no conversion webhook.
func versionToList(surface snapshot.Surface, resource *snapshot.Resource) string {
	offered := surface.OfferedFirst(resource.ResourceID)
	for _, version := range slices.Concat([]string{resource.Storage(), offered}, resource.Served()) {
		if api := resource.At(version); surface.Serves(api) && !lifecycle.Deprecated(surface, api) {
			return version
		}
	}
	return offered
}

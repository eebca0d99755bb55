// Package objects reads what object metadata and admission rules say about API
// versions. Of an annotation it keeps at most an apiVersion or a deployer's name.
package objects

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/lifecycle"
	"recorder/snapshot/usage/source"
)

// Source is the metadata of objects. Each resource is one part.
var Source = source.Source{Name: snapshot.SourceObjects, Rights: rights, Read: read}

var secrets = snapshot.ResourceID{Name: "secrets"}

func rights(request source.Request) source.Rights {
	var rights source.Rights
	for _, resource := range scanned(request.Surface, request.Secrets) {
		rights.List = append(rights.List, resource.ResourceID)
	}
	return rights
}

// scanned lists the resources whose objects a scan reads: those that can be
// written, once each. Events are left out, as nothing applies them again.
func scanned(surface snapshot.Surface, withSecrets bool) []*snapshot.Resource {
	return slices.DeleteFunc(surface.Sorted(), func(r *snapshot.Resource) bool {
		stored := r.MostStable() != "" && r.Allows("list") && (r.Allows("update") || r.Allows("patch"))
		event := r.Kind == "Event" && lifecycle.HasGroup(r.Group)
		alias := slices.ContainsFunc(lifecycle.Versions(r.ResourceID), func(entry lifecycle.Entry) bool {
			return surface.Resources[entry.Successor] != nil
		})
		return !stored || event || alias || r.ResourceID == secrets && !withSecrets
	})
}

func read(ctx context.Context, request source.Request) snapshot.Record {
	scoped := len(request.Namespaces) > 0
	resources := slices.DeleteFunc(scanned(request.Surface, request.Secrets), func(r *snapshot.Resource) bool {
		return scoped && !r.Namespaced || !canMatter(r, request.Groups)
	})
	var (
		reading     source.Reading
		lists       errgroup.Group
		done, total atomic.Int64
	)
	lists.SetLimit(cluster.Concurrency)
	for _, resource := range resources {
		lists.Go(func() error {
			facts, err := listObjects(ctx, request, resource)
			reading.Add(resource.String(), facts, err)
			if namesAPIs(resource) {
				specs, err := readSpecs(ctx, request, resource)
				reading.Add("rules of "+resource.String(), specs, err)
			}
			total.Add(int64(facts.Lists[0].Count))
			if request.Progress != nil {
				request.Progress(int(done.Add(1)), len(resources))
			}
			return nil
		})
	}
	_ = lists.Wait() // failures are in the reading
	if scoped {
		readNamespaces(ctx, request, &reading)
	}

	summary := fmt.Sprintf("%s of %s", snapshot.Count(total.Load(), "object"), snapshot.Count(len(resources), "resource"))
	if request.Groups != nil {
		summary += ", which are all that these CRDs can affect"
	}
	if !request.Secrets {
		reading.LeaveOut(secrets.String())
		summary += ", without Secrets"
	}
	record := reading.Record(summary)
	record.Scope = request.Namespaces
	return record
}

// canMatter reports whether a resource is in one of the groups, or can define, refer to or own what is.
func canMatter(resource *snapshot.Resource, groups []string) bool {
	return groups == nil || slices.Contains(groups, resource.Group) || namesAPIs(resource) ||
		resource.ResourceID == cluster.CRDs.ResourceID() || resource.ResourceID == cluster.Namespaces.ResourceID()
}

// listObjects gives one list, even after an error.
func listObjects(ctx context.Context, request source.Request, resource *snapshot.Resource) (facts snapshot.Facts, err error) {
	listing := cluster.Listing{API: resource.At(versionToList(request.Surface, resource)), Cached: true}
	if resource.CRD != nil && resource.CRD.Conversion != "None" || resource.CRD == nil && !lifecycle.HasGroup(resource.Group) {
		// A cache that is fed through a failing webhook falls behind without saying so.
		listing.Timeout, listing.Cached = cluster.ExtensionTimeout, false
	}
	found := newCollector(resource)
	for _, namespace := range request.EachNamespace() {
		listing.Namespace = namespace
		err = request.Client.ListMetadata(ctx, listing, func(meta *metav1.ObjectMeta) {
			found.add(meta)
			if listing.API == cluster.Namespaces {
				facts.Namespaces = append(facts.Namespaces, namespaceOf(meta))
			}
		})
		if err != nil {
			break
		}
	}
	facts.Lists = []snapshot.ObjectList{found.finish()}
	return facts, err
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

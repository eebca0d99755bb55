package cluster

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apiextensions "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
)

// The APIs that extend a cluster's surface.
var (
	CRDs        = snapshot.API{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	APIServices = snapshot.API{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
)

// Namespaces tell clusters apart, and can name an owner.
var Namespaces = snapshot.API{Version: "v1", Resource: "namespaces"}

// maxSingleFetches is the number of changed CRDs above which one list is cheaper.
const maxSingleFetches = 30

// definitions are a cluster's established CRDs.
type definitions struct {
	mutex     sync.Mutex
	resources map[snapshot.ResourceID]*snapshot.Resource
	schemas   snapshot.Schemas
	// pending is set if a CRD is about to be served.
	pending bool
}

func newDefinitions() *definitions {
	return &definitions{resources: map[snapshot.ResourceID]*snapshot.Resource{}, schemas: snapshot.Schemas{}}
}

// definitions fetches in full only those CRDs that differ from the previous surface's.
//
// The API server's cache is trusted to say which have not changed, since the server itself
// serves by that cache. The others are read from etcd: a lagging cache would invent a rollback.
// A first look has nothing to be rolled back from, and spares etcd.
func (c *Client) definitions(ctx context.Context, previous snapshot.Surface, discovered <-chan struct{}) (*definitions, error) {
	found := newDefinitions()
	for id, resource := range previous.Resources {
		if resource.CRD != nil {
			found.resources[id] = resource
		}
	}
	var changed []snapshot.ResourceID
	first := len(previous.Resources) == 0
	if !first {
		<-discovered
		cached, err := c.revisions(ctx, true)
		if err != nil {
			return nil, err
		}
		changed = found.dropChanged(cached)
	}
	if first || len(changed) > maxSingleFetches {
		// The cache may fill in any CRD that it holds at the revision that the later list names.
		var filling errgroup.Group
		filling.Go(func() error { return c.listDefinitions(ctx, found) })
		<-discovered
		current, err := c.revisions(ctx, first)
		if err := cmp.Or(err, filling.Wait()); err != nil {
			return nil, err
		}
		changed = found.dropChanged(current)
	}
	return found, c.fetchEach(ctx, changed, found)
}

func (c *Client) definitionsOf(ctx context.Context, groups []string) (*definitions, error) {
	listed, err := c.revisions(ctx, true)
	if err != nil {
		return nil, err
	}
	wanted := slices.DeleteFunc(slices.Collect(maps.Keys(listed)), func(id snapshot.ResourceID) bool {
		return !slices.Contains(groups, id.Group)
	})
	found := newDefinitions()
	return found, c.fetchEach(ctx, wanted, found)
}

func (c *Client) fetchEach(ctx context.Context, ids []snapshot.ResourceID, found *definitions) error {
	var fetches errgroup.Group
	for _, id := range ids {
		fetches.Go(func() error {
			return c.List(ctx, Listing{API: CRDs, Accept: Protobuf, Selectors: ByName(id.String())}, found.add)
		})
	}
	return fetches.Wait()
}

// revision identifies one state of a CRD.
type revision struct{ uid, resourceVersion string }

func (c *Client) revisions(ctx context.Context, cached bool) (map[snapshot.ResourceID]revision, error) {
	revisions := map[snapshot.ResourceID]revision{}
	err := c.ListMetadata(ctx, Listing{API: CRDs, Cached: cached}, func(meta *metav1.ObjectMeta) {
		revisions[snapshot.ParseResourceID(meta.Name)] = revision{string(meta.UID), meta.ResourceVersion}
	})
	return revisions, err
}

// dropChanged names the CRDs on which it and a list disagree, and forgets them.
func (d *definitions) dropChanged(listed map[snapshot.ResourceID]revision) []snapshot.ResourceID {
	var changed []snapshot.ResourceID
	for id := range listed {
		if d.resources[id] == nil {
			changed = append(changed, id)
		}
	}
	for id, resource := range d.resources {
		if listed[id] != (revision{resource.CRD.UID, resource.CRD.ResourceVersion}) {
			changed = append(changed, id)
			delete(d.resources, id)
		}
	}
	return changed
}

func (c *Client) listDefinitions(ctx context.Context, found *definitions) error {
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	err := c.List(ctx, Listing{API: CRDs, Accept: Protobuf, Cached: true}, func(item Item) error {
		decoders.Go(func() error { return found.add(item) })
		return nil
	})
	if failed := decoders.Wait(); failed != nil {
		return failed
	}
	return err
}

func (d *definitions) add(item Item) error {
	var crd apiextensions.CustomResourceDefinition
	if err := item.Decode(&crd); err != nil {
		return err
	}
	schemas := snapshot.Schemas{}
	resource, err := snapshot.FromCRD(&crd, schemas)
	if err != nil {
		return err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	switch {
	case hasCondition(&crd, apiextensions.Established, apiextensions.ConditionTrue):
		d.resources[resource.ResourceID] = resource
		maps.Copy(d.schemas, schemas)
	case !hasCondition(&crd, apiextensions.NamesAccepted, apiextensions.ConditionFalse):
		d.pending = true
	}
	return nil
}

func hasCondition(
	crd *apiextensions.CustomResourceDefinition,
	kind apiextensions.CustomResourceDefinitionConditionType,
	status apiextensions.ConditionStatus,
) bool {
	return slices.ContainsFunc(crd.Status.Conditions, func(c apiextensions.CustomResourceDefinitionCondition) bool {
		return c.Type == kind && c.Status == status
	})
}

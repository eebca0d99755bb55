package cluster

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
)

// The APIs that extend a cluster's surface.
var (
	CRDs        = snapshot.API{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	APIServices = snapshot.API{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
)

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

// definitions fetches in full only those CRDs that differ from the previous surface's.
func (c *Client) definitions(ctx context.Context, previous snapshot.Surface) (*definitions, error) {
	found := &definitions{resources: map[snapshot.ResourceID]*snapshot.Resource{}, schemas: snapshot.Schemas{}}
	if len(previous.Resources) == 0 {
		return found, c.listDefinitions(ctx, found)
	}
	var changed []string
	err := c.ListMetadata(ctx, Listing{API: CRDs}, func(meta *metav1.ObjectMeta) {
		known := previous.Resources[snapshot.ParseResourceID(meta.Name)]
		if known != nil && known.CRD != nil && known.CRD.UID == string(meta.UID) && known.CRD.ResourceVersion == meta.ResourceVersion {
			found.resources[known.ResourceID] = known
		} else {
			changed = append(changed, meta.Name)
		}
	})
	if err != nil {
		return nil, err
	}
	if len(changed) > maxSingleFetches {
		clear(found.resources)
		return found, c.listDefinitions(ctx, found)
	}
	var fetches errgroup.Group
	for _, name := range changed {
		fetches.Go(func() error {
			byName := Listing{API: CRDs, Accept: Protobuf, Selectors: ByName(name)}
			return c.List(ctx, byName, found.add)
		})
	}
	return found, fetches.Wait()
}

func (c *Client) listDefinitions(ctx context.Context, found *definitions) error {
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	err := c.List(ctx, Listing{API: CRDs, Accept: Protobuf}, func(item Item) error {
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

func hasCondition(crd *apiextensions.CustomResourceDefinition, kind apiextensions.CustomResourceDefinitionConditionType, status apiextensions.ConditionStatus) bool {
	return slices.ContainsFunc(crd.Status.Conditions, func(c apiextensions.CustomResourceDefinitionCondition) bool {
		return c.Type == kind && c.Status == status
	})
}

package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
)

// Listing says what to list.
type Listing struct {
	API snapshot.API
	// Namespace is empty for the whole cluster.
	Namespace string
	Selectors url.Values
	Accept    string
	// Cached accepts the state that the API server holds in memory, which spares etcd and is many
	// times cheaper. It may lag by a moment, and may come whole however small the pages asked for.
	Cached bool
	// PageSize is 500 if zero.
	PageSize int
	// Timeout applies to each page.
	Timeout time.Duration
}

// Path is the URL path of the collection.
func (l Listing) Path() string {
	if l.Namespace == "" {
		return path.Join(versionPath(l.API.GroupVersion()), l.API.Resource)
	}
	return path.Join(versionPath(l.API.GroupVersion()), "namespaces", l.Namespace, l.API.Resource)
}

func versionPath(gv snapshot.GroupVersion) string {
	if gv.Group == "" {
		return "/api/" + gv.Version
	}
	return "/apis/" + gv.String()
}

// OwnMark is sent as dryRun with every list. That changes nothing about a read, and no other client does it, but the
// API server's request counters have a label for it. So any reader of them can leave out this program's calls.
const OwnMark = metav1.DryRunAll

// List visits each object as it arrives. visit must not wait for another request of this Client.
func (c *Client) List(ctx context.Context, listing Listing, visit func(Item) error) error {
	request := Request{Path: listing.Path(), Accept: listing.Accept, Timeout: listing.Timeout}
	request.Query = url.Values{"limit": {strconv.Itoa(cmp.Or(listing.PageSize, 500))}}
	maps.Copy(request.Query, listing.Selectors)
	if listing.Cached {
		request.Query.Set("resourceVersion", "0")
	}
	for {
		meta, err := c.page(ctx, request, visit)
		if expired, ok := errors.AsType[*StatusError](err); ok && expired.resume != "" && expired.resume != request.Query.Get("continue") {
			meta.Continue, err = expired.resume, nil
		}
		if err != nil || meta.Continue == "" {
			return err
		}
		request.Query.Del("resourceVersion")
		request.Query.Set("continue", meta.Continue)
	}
}

func (c *Client) page(ctx context.Context, request Request, visit func(Item) error) (meta metav1.ListMeta, err error) {
	request.Query.Set("dryRun", OwnMark)
	err = c.stream(ctx, request, func(answer *http.Response) (err error) {
		if isProtobuf(answer.Header.Get("Content-Type")) {
			meta, err = splitProtobuf(answer.Body, visit)
		} else {
			meta, err = splitJSON(answer.Body, visit)
		}
		return err
	})
	return meta, err
}

// ListMetadata visits the metadata of each object. The last-applied annotation in it can hold a Secret's data.
func (c *Client) ListMetadata(ctx context.Context, listing Listing, visit func(*metav1.ObjectMeta)) error {
	listing.Accept = Metadata
	return c.List(ctx, listing, func(item Item) error {
		var object metav1.PartialObjectMetadata
		if err := item.Decode(&object); err != nil {
			return err
		}
		visit(&object.ObjectMeta)
		return nil
	})
}

// IsEmpty reports whether a resource is known to have no object. If the list fails, it is not.
func (c *Client) IsEmpty(ctx context.Context, api snapshot.API) bool {
	empty := true
	request := Request{Path: Listing{API: api}.Path(), Query: url.Values{"limit": {"1"}}, Accept: Metadata, Timeout: ExtensionTimeout}
	meta, err := c.page(ctx, request, func(Item) error {
		empty = false
		return nil
	})
	return err == nil && empty && meta.Continue == ""
}

// ByName selects one object, which needs no right beyond list.
func ByName(name string) url.Values { return url.Values{"fieldSelector": {"metadata.name=" + name}} }

package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
)

// Accept headers. Each falls back to JSON, which is all that some aggregated servers speak.
const (
	JSON     = "application/json"
	Protobuf = protobufType + "," + JSON
	Metadata = protobufType + asMetadata + "," + JSON + asMetadata + "," + JSON

	protobufType = "application/vnd.kubernetes.protobuf"
	asMetadata   = ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

// Message is a Kubernetes type that decodes from protobuf as well as from JSON.
type Message interface{ Unmarshal([]byte) error }

// Item is one encoded object.
type Item struct {
	Raw      []byte
	protobuf bool
}

// Decode fills an object.
func (i Item) Decode(into Message) error {
	if i.protobuf {
		return into.Unmarshal(i.Raw)
	}
	return json.Unmarshal(i.Raw, into)
}

// Decode fills an object from the body.
func (r Response) Decode(into Message) error {
	item, err := r.item()
	if err != nil {
		return err
	}
	return item.Decode(into)
}

// Field numbers in Kubernetes' protobuf envelope and in every list type.
const (
	envelopeObject protowire.Number = 2
	listMetadata   protowire.Number = 1
	listItems      protowire.Number = 2
)

func (r Response) item() (Item, error) {
	if !strings.HasPrefix(r.contentType, protobufType) {
		return Item{Raw: r.Body}, nil
	}
	item := Item{protobuf: true}
	err := eachField(bytes.TrimPrefix(r.Body, []byte("k8s\x00")), func(number protowire.Number, value []byte) {
		if number == envelopeObject {
			item.Raw = value
		}
	})
	return item, err
}

// page splits a list into its items without decoding them, so that only one need be in memory decoded.
func (r Response) page() (items []Item, meta metav1.ListMeta, err error) {
	list, err := r.item()
	if err != nil {
		return nil, meta, err
	}
	if list.protobuf {
		var rawMeta []byte
		err := eachField(list.Raw, func(number protowire.Number, value []byte) {
			switch number {
			case listMetadata:
				rawMeta = value
			case listItems:
				items = append(items, Item{Raw: value, protobuf: true})
			}
		})
		err = errors.Join(err, meta.Unmarshal(rawMeta))
		return items, meta, err
	}
	var page struct {
		Metadata metav1.ListMeta
		Items    []json.RawMessage
	}
	err = json.Unmarshal(list.Raw, &page)
	for _, raw := range page.Items {
		items = append(items, Item{Raw: raw})
	}
	return items, page.Metadata, err
}

// eachField visits the length-delimited fields of a protobuf message.
func eachField(message []byte, visit func(protowire.Number, []byte)) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return protowire.ParseError(size)
		}
		if kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tagSize:])
			visit(number, value)
		}
		message = message[size:]
	}
	return nil
}

// Listing says what to list.
type Listing struct {
	API snapshot.API
	// Namespace is empty for the whole cluster.
	Namespace string
	Selectors url.Values
	Accept    string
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

// List visits each object, page by page. It asks for the newest state: a list
// served from any cache could be older than the last observation and invent a rollback.
func (c *Client) List(ctx context.Context, listing Listing, visit func(Item) error) error {
	query := url.Values{"limit": {"500"}}
	if listing.PageSize > 0 {
		query.Set("limit", strconv.Itoa(listing.PageSize))
	}
	maps.Copy(query, listing.Selectors)
	for {
		response, err := c.Get(ctx, Request{Path: listing.Path(), Query: query, Accept: listing.Accept, Timeout: listing.Timeout})
		if expired, ok := errors.AsType[*StatusError](err); ok && expired.resume != "" && expired.resume != query.Get("continue") {
			query.Set("continue", expired.resume)
			continue
		}
		if err != nil {
			return err
		}
		items, meta, err := response.page()
		if err != nil {
			return err
		}
		for _, item := range items {
			if err := visit(item); err != nil {
				return err
			}
		}
		if meta.Continue == "" {
			return nil
		}
		query.Set("continue", meta.Continue)
	}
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

// ByName selects one object, which needs no right beyond list.
func ByName(name string) url.Values { return url.Values{"fieldSelector": {"metadata.name=" + name}} }

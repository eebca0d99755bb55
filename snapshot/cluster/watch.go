package cluster

import (
	"context"
	"net/url"

	"recorder/snapshot"
)

// Watch calls changed whenever an object of the API changes, until the watch ends.
// The events are not read: they only say that it is time to look again.
func (c *Client) Watch(ctx context.Context, api snapshot.API, changed func()) error {
	path := Listing{API: api}.Path()
	list, err := c.page(ctx, Request{Path: path, Query: url.Values{"limit": {"1"}}, Accept: Metadata}, func(Item) error { return nil })
	if err != nil {
		return err
	}
	answer, err := c.send(ctx, Request{
		Path:   path,
		Query:  url.Values{"watch": {"true"}, "resourceVersion": {list.ResourceVersion}},
		Accept: JSON + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1," + JSON,
	})
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	changed() // for whatever happened while there was no watch
	for buffer := make([]byte, 32<<10); ; {
		if _, err := answer.Body.Read(buffer); err != nil {
			return err
		}
		changed()
	}
}

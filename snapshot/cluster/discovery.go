package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apidiscovery "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"recorder/snapshot"
)

const (
	aggregatedKind = "as=APIGroupDiscoveryList"
	aggregatedV2   = JSON + ";g=apidiscovery.k8s.io;v=v2;" + aggregatedKind
	// acceptDiscovery asks first for the server's own view: one merged with its
	// peers' would not match the release that it reports.
	acceptDiscovery = aggregatedV2 + ";profile=nopeer," + aggregatedV2 + "," +
		JSON + ";g=apidiscovery.k8s.io;v=v2beta1;" + aggregatedKind + "," + JSON
)

func (c *Client) release(ctx context.Context) (snapshot.Release, error) {
	response, err := c.Get(ctx, Request{Path: "/version", Accept: JSON})
	if err != nil {
		return snapshot.Release{}, err
	}
	var info version.Info
	if err := json.Unmarshal(response.Body, &info); err != nil || info.GitVersion == "" {
		return snapshot.Release{}, fmt.Errorf("%s/version is not that of a Kubernetes API server", c.Server())
	}
	return snapshot.ReleaseOf(info)
}

// Discover reads what the server says that it serves, and checks it against nothing.
func (c *Client) Discover(ctx context.Context) (snapshot.Surface, error) {
	surface, err := c.served(ctx)
	if err != nil {
		err = c.unreachable(err)
	}
	return surface, err
}

func (c *Client) served(ctx context.Context) (snapshot.Surface, error) {
	release, err := c.release(ctx)
	if err != nil {
		return snapshot.Surface{}, err
	}
	surface, err := c.discover(ctx, everyGroup)
	surface.Release = release
	return surface, err
}

func everyGroup(string) bool { return true }

// discover marks a group version that fails as unavailable. It spends no request on a group that is not wanted.
func (c *Client) discover(ctx context.Context, wanted func(group string) bool) (snapshot.Surface, error) {
	surface := snapshot.NewSurface()
	documents, err := c.discoveryDocuments(ctx)
	if err != nil {
		return surface, err
	}
	var legacy []snapshot.GroupVersion
	for _, document := range documents {
		surface.AddAggregated(&document.aggregated)
		for _, group := range document.legacy {
			if !wanted(group.Name) {
				continue
			}
			surface.AddGroup(&group)
			for _, offered := range group.Versions {
				legacy = append(legacy, snapshot.GroupVersion{Group: group.Name, Version: offered.Version})
			}
		}
	}
	lists := make([]*metav1.APIResourceList, len(legacy))
	var fetches sync.WaitGroup
	for i, gv := range legacy {
		fetches.Go(func() { lists[i] = c.resourceList(ctx, gv) })
	}
	fetches.Wait()
	for i, list := range lists {
		if list == nil {
			surface.MarkUnavailable(legacy[i])
		} else {
			surface.AddResources(list)
		}
	}
	return surface, ctx.Err()
}

// document is the answer to /api or /apis, in one form or the other.
type document struct {
	etag       string
	aggregated apidiscovery.APIGroupDiscoveryList
	legacy     []metav1.APIGroup
}

func (c *Client) discoveryDocuments(ctx context.Context) ([]*document, error) {
	paths := []string{"/api", "/apis"}
	documents := make([]*document, len(paths))
	var fetches errgroup.Group
	for i, path := range paths {
		fetches.Go(func() (err error) {
			documents[i], err = c.discoveryDocument(ctx, path)
			return err
		})
	}
	return documents, fetches.Wait()
}

func (c *Client) discoveryDocument(ctx context.Context, path string) (*document, error) {
	last := c.discovered[path].Load()
	response, err := c.Get(ctx, Request{Path: path, Accept: acceptDiscovery, etag: last.etag})
	if err != nil || response.unchanged {
		return last, err
	}
	fresh := &document{etag: response.etag}
	if strings.Contains(response.contentType, aggregatedKind) {
		err = json.Unmarshal(response.Body, &fresh.aggregated)
	} else {
		fresh.legacy, err = legacyGroups(response.Body)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a discovery document: %w", path, err)
	}
	c.discovered[path].Store(fresh)
	return fresh, nil
}

// legacyGroups reads an APIGroupList, or the APIVersions of the core group.
func legacyGroups(body []byte) ([]metav1.APIGroup, error) {
	var list struct {
		Groups   []metav1.APIGroup
		Versions []string
	}
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	if list.Groups == nil && list.Versions == nil {
		return nil, errors.New("it lists neither groups nor versions")
	}
	for _, name := range list.Versions {
		list.Groups = append(list.Groups, metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: name}}})
	}
	return list.Groups, nil
}

// resourceList returns nil if the group version cannot be read.
func (c *Client) resourceList(ctx context.Context, gv snapshot.GroupVersion) *metav1.APIResourceList {
	response, err := c.Get(ctx, Request{Path: versionPath(gv), Accept: JSON, Timeout: ExtensionTimeout})
	var list metav1.APIResourceList
	if err != nil || response.Decode(&list) != nil {
		return nil
	}
	if list.GroupVersion == "" && list.APIResources == nil { // some other JSON, which would pass for a removal
		return nil
	}
	list.GroupVersion = gv.String()
	return &list
}

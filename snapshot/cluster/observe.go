package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// ErrMixedServers means that API servers of different releases answered within one look.
var ErrMixedServers = errors.New("API servers of different releases are answering in turn; try again when the upgrade has moved on")

const (
	firstPause = 25 * time.Millisecond
	// patience is about how long discovery may lag behind before the rest is recorded as unknown.
	patience = 4 * time.Second
	// confirmations is how often the release and the built-in APIs are read again when either
	// seems to have changed, in case a proxy spreads single requests over different servers.
	// However it shares them out, each round is at most 1 in 4 to repeat a false pair.
	confirmations = 8
)

// Observe looks at the cluster's surface. Parts that cannot be read are taken from
// previous, which may be empty, and are named in Unread.
func (c *Client) Observe(ctx context.Context, previous snapshot.Surface) (snapshot.Observation, error) {
	return c.observe(ctx, previous, func(ctx context.Context, discovered <-chan struct{}) (*definitions, error) {
		return c.definitions(ctx, previous, discovered)
	})
}

// ObserveGroups is a first look that reads the CRDs of some groups only. Of the other custom
// resources it has what discovery says, so it answers one question, and is not for a history.
func (c *Client) ObserveGroups(ctx context.Context, groups []string) (snapshot.Observation, error) {
	return c.observe(ctx, snapshot.Surface{}, func(ctx context.Context, discovered <-chan struct{}) (*definitions, error) {
		<-discovered
		return c.definitionsOf(ctx, groups)
	})
}

// readDefinitions must list the CRDs only once discovery was read, so that every CRD
// in discovery is in that list too, unless it was deleted. It may fetch ahead of that.
type readDefinitions func(ctx context.Context, discovered <-chan struct{}) (*definitions, error)

func (c *Client) observe(ctx context.Context, previous snapshot.Surface, read readDefinitions) (snapshot.Observation, error) {
	for pause := firstPause; ; pause *= 2 {
		look, err := c.look(ctx, previous, read)
		if err != nil && !errors.Is(err, ErrMixedServers) {
			return snapshot.Observation{}, c.unreachable(err)
		}
		if err == nil && !look.unsettled || pause > patience/2 {
			return look.Observation, err
		}
		if err := sleep(ctx, pause); err != nil {
			return snapshot.Observation{}, err
		}
	}
}

// look is one attempt at an observation.
type look struct {
	snapshot.Observation
	previous snapshot.Surface
	services []apiService
	// unsettled is set if the server's answers disagree in a way that usually passes.
	unsettled bool
}

func (c *Client) look(ctx context.Context, previous snapshot.Surface, read readDefinitions) (look, error) {
	var (
		l                                 = look{previous: previous}
		crds                              *definitions
		crdsErr, servicesErr, identityErr error
		discovered                        = make(chan struct{})
	)
	reads, reading := errgroup.WithContext(ctx)
	reads.Go(func() error {
		crds, crdsErr = read(reading, discovered)
		return nil
	})
	reads.Go(func() error {
		l.Cluster, identityErr = c.Identity(reading)
		return nil
	})
	reads.Go(func() (err error) {
		l.Surface, err = c.served(reading)
		close(discovered)
		if err != nil {
			return err
		}
		l.services, servicesErr = c.apiServices(reading)
		return c.checkRelease(reading, l.Surface.Release)
	})
	failure := reads.Wait()
	if failure != nil || identityErr != nil {
		return l, cmp.Or(failure, identityErr)
	}
	offered := builtIn(l.Surface)

	l.expect(l.services)
	if (crdsErr != nil || servicesErr != nil) && len(l.vanished()) > 0 && !c.ready(ctx) {
		l.expect(l.vanished())
	}
	if crdsErr != nil {
		l.keepDefinitions()
		l.Unread = append(l.Unread, fmt.Sprintf("%s: %s", CRDs.ResourceID(), Reason(crdsErr)))
	} else {
		l.define(crds)
	}
	l.noteUnavailable()
	l.Surface.CarryOver(previous)
	l.Time = c.Now().UTC()
	return l, c.confirm(ctx, l, offered)
}

func (c *Client) checkRelease(ctx context.Context, want snapshot.Release) error {
	release, err := c.release(ctx)
	if err == nil && release != want {
		return ErrMixedServers
	}
	return err
}

// confirm checks, after a change, that the release and the built-in APIs that discovery offered came from one server.
func (c *Client) confirm(ctx context.Context, l look, offered map[snapshot.API]string) error {
	unchanged := l.Surface.Release == l.previous.Release && maps.Equal(builtIn(l.Surface), builtIn(l.previous))
	if unchanged || len(l.previous.Resources) == 0 {
		return nil
	}
	for range confirmations {
		if err := c.checkRelease(ctx, l.Surface.Release); err != nil {
			return err
		}
		again, err := c.discover(ctx, lifecycle.HasGroup)
		if err != nil {
			return err
		}
		if !maps.Equal(builtIn(again), offered) {
			return ErrMixedServers
		}
	}
	return nil
}

// builtIn gives the subresources of each API that comes with a release.
func builtIn(surface snapshot.Surface) map[snapshot.API]string {
	served := map[snapshot.API]string{}
	for id, resource := range surface.Resources {
		if lifecycle.IsBuiltIn(resource) {
			for _, version := range resource.Versions {
				served[id.At(version.Name)] = strings.Join(version.Subresources, " ")
			}
		}
	}
	return served
}

// Identity tells clusters apart by the UID of kube-system, which lasts as long as etcd's data.
func (c *Client) Identity(ctx context.Context) (snapshot.Cluster, error) {
	identity := snapshot.Cluster{Server: c.Server(), Name: c.name}
	namespaces := Listing{API: Namespaces, Selectors: ByName(metav1.NamespaceSystem)}
	err := c.ListMetadata(ctx, namespaces, func(meta *metav1.ObjectMeta) { identity.UID = string(meta.UID) })
	if IsForbidden(err) {
		return identity, nil
	}
	return identity, err
}

func (c *Client) ready(ctx context.Context) bool {
	_, err := c.Get(ctx, Request{Path: "/readyz", Accept: "*/*"})
	return err == nil
}

// apiService is a group version that the cluster has registered.
type apiService struct {
	snapshot.GroupVersion
	// local is set if the API server itself serves it.
	local bool
}

func (c *Client) apiServices(ctx context.Context) ([]apiService, error) {
	var services []apiService
	err := c.ListMetadata(ctx, Listing{API: APIServices}, func(meta *metav1.ObjectMeta) {
		name := snapshot.ParseResourceID(meta.Name) // version.group
		_, local := meta.Labels["kube-aggregator.kubernetes.io/automanaged"]
		services = append(services, apiService{snapshot.GroupVersion{Group: name.Group, Version: name.Name}, local})
	})
	return services, err
}

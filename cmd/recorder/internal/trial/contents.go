package trial

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"recorder/diff/readiness"
	"recorder/diff/schema/impact"
	"recorder/diff/schema/server"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/objects"
)

// Memory is bounded by two pages of each resource that is being read.
const (
	pageSize        = 200
	resourcesAtOnce = 3
)

// readContents streams the objects of each route past its schemas.
func readContents(
	ctx context.Context, live *cluster.Client, input readiness.Input, routes []*impact.Route,
) map[snapshot.ResourceID]*impact.Contents {
	all := map[snapshot.ResourceID]*impact.Contents{}
	var reads errgroup.Group
	reads.SetLimit(resourcesAtOnce)
	for _, route := range routes {
		if !input.NeedsContents(route.Before) {
			continue
		}
		reader := newContentReader(live)
		contents := new(impact.Contents)
		all[route.After.ResourceID] = contents
		reads.Go(func() error {
			reader.read(ctx, route, input.Trial.Release, input.Policy.Namespaces)
			*contents = reader.Contents
			return nil
		})
	}
	_ = reads.Wait() // failures are collected, not returned
	return all
}

// contentReader gathers the outcomes of one resource's objects, over all its views.
type contentReader struct {
	live  *cluster.Client
	judge *impact.Judge

	mutex sync.Mutex
	impact.Contents
	affected map[snapshot.ObjectName]*impact.Affected
	unread   map[string]bool
}

func newContentReader(live *cluster.Client) *contentReader {
	return &contentReader{live: live, affected: map[snapshot.ObjectName]*impact.Affected{}, unread: map[string]bool{}}
}

func (r *contentReader) read(ctx context.Context, route *impact.Route, release snapshot.Minor, namespaces []string) {
	var err error
	r.judge, err = impact.NewJudge(route, release)
	switch {
	case err != nil:
		r.unread[err.Error()] = true
	case len(route.Views()) == 0:
		r.unread["no version of it is served"] = true
	default:
		for _, view := range route.Views() {
			r.readView(ctx, view, namespaces)
		}
	}
	r.Unread = slices.Sorted(maps.Keys(r.unread))
	// Most objects fare alike, and can share one outcome.
	outcomes := map[string]impact.Outcome{}
	for _, name := range slices.SortedFunc(maps.Keys(r.affected), snapshot.ObjectName.Compare) {
		object := r.affected[name]
		key := fmt.Sprint(object.Outcome)
		if _, known := outcomes[key]; !known {
			outcomes[key] = object.Outcome
		}
		object.Outcome = outcomes[key]
		r.Affected = append(r.Affected, object)
	}
}

func (r *contentReader) readView(ctx context.Context, view string, namespaces []string) {
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	type placed struct {
		cluster.Item
		place int
	}
	// The queue holds a page, so the API server makes the next while this one is judged.
	queue := make(chan placed, pageSize)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for item := range queue {
				r.judgeItem(ctx, view, item.Item, item.place)
			}
		})
	}
	listed := 0
	for _, namespace := range namespaces {
		listing := cluster.Listing{API: r.judge.Before.At(view), Namespace: namespace, Accept: cluster.JSON, PageSize: pageSize}
		err := r.live.List(ctx, listing, func(item cluster.Item) error {
			listed++
			queue <- placed{item, listed}
			return ctx.Err()
		})
		if err != nil {
			r.noteFailedList(view, listed, err)
		}
	}
	close(queue)
	workers.Wait()
	r.Objects = max(r.Objects, listed)
}

// noteFailedList leaves out what the server says, since the error of a conversion or a decoder may quote an object.
func (r *contentReader) noteFailedList(view string, listed int, err error) {
	reason := cluster.Reason(err)
	if status, ok := errors.AsType[*cluster.StatusError](err); ok {
		reason = fmt.Sprintf("the API server answered %d %s", status.Code, http.StatusText(status.Code))
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if cluster.IsForbidden(err) {
		r.Forbidden, r.unread["forbidden"] = true, true
		return
	}
	r.unread[fmt.Sprintf("the list at %s broke off after %s: %s", view, snapshot.Count(listed, "object"), reason)] = true
}

func (r *contentReader) judgeItem(ctx context.Context, view string, item cluster.Item, place int) {
	var head metav1.PartialObjectMetadata
	var body server.Object
	if item.Decode(&head) != nil || kjson.Unmarshal(item.Raw, &body) != nil || head.Name == "" {
		name := snapshot.ObjectName{Namespace: head.Namespace, Name: head.Name}.String()
		if head.Name == "" {
			name = fmt.Sprintf("object %d of the list at %s", place, view)
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.unread[name+" cannot be decoded"] = true
		return
	}
	if metadata, ok := body["metadata"].(map[string]any); ok {
		delete(metadata, "managedFields") // no schema sees them, and they can be half of the object
	}
	object := objects.Describe(&head.ObjectMeta, r.judge.Before.Kind)
	r.keep(object, r.judge.Object(ctx, view, body, object.Writes))
}

func (r *contentReader) keep(object snapshot.Object, outcome impact.Outcome) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if outcome.Unknown != "" {
		r.unread[outcome.Unknown] = true
	}
	if known := r.affected[object.ObjectName]; known != nil {
		known.Merge(outcome)
	} else if len(outcome.Touched) > 0 {
		object.Writes, object.Owners = nil, nil // the scan has them
		r.affected[object.ObjectName] = &impact.Affected{Object: object, Outcome: outcome}
	}
}

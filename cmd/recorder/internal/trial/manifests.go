package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"recorder/diff/readiness"
	"recorder/diff/schema/impact"
	"recorder/diff/schema/server"
	"recorder/snapshot"
	"recorder/snapshot/files"
	"recorder/snapshot/lifecycle"
)

// Manifests holds the custom resources of files until their schemas are known, which may take the cluster.
// Its zero value is empty.
type Manifests struct {
	// Once is set if there is only one trial, which then frees each body as it goes.
	Once bool

	mutex   sync.Mutex
	waiting []waitingManifest
	groups  map[string]bool
}

type waitingManifest struct {
	*snapshot.Manifest
	// body is JSON, or nil if the document has no such form.
	body []byte
}

// Visit takes a document. It is safe for concurrent use.
func (m *Manifests) Visit(document *files.Document, manifest *snapshot.Manifest) error {
	if lifecycle.HasGroup(manifest.APIVersion.Group) {
		return nil
	}
	object := document.Object()
	if sops, _ := object["sops"].(map[string]any); sops["mac"] != nil {
		delete(object, "sops") // it goes when the file is decrypted
	}
	body, _ := json.Marshal(object) // it fails on .inf and .nan, as kubectl does
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.groups == nil {
		m.groups = map[string]bool{}
	}
	m.groups[manifest.APIVersion.Group] = true
	m.waiting = append(m.waiting, waitingManifest{manifest, body})
	return nil
}

// HasGroup reports whether any manifest will be judged by the schemas of a group.
func (m *Manifests) HasGroup(group string) bool { return m.groups[group] }

// definers finds the CRD that judges each type. One among the manifests is applied along with them,
// so it goes before an installed one that the target leaves as it is.
func definers(input readiness.Input, future snapshot.Surface) map[snapshot.Type]*snapshot.Resource {
	resources := future.Sorted()
	for _, defined := range input.Defined {
		if future.Resources[defined.ResourceID] == input.Now.Resources[defined.ResourceID] {
			resources = append(resources, defined)
		}
	}
	byType := map[snapshot.Type]*snapshot.Resource{}
	for _, resource := range resources {
		if !impact.HasSchemas(resource) {
			continue
		}
		for _, version := range resource.Served() {
			byType[snapshot.Type{APIVersion: resource.At(version).GroupVersion(), Kind: resource.Kind}] = resource
		}
	}
	return byType
}

func (m *Manifests) judge(
	ctx context.Context, definers map[snapshot.Type]*snapshot.Resource, schemas server.Schemas, release snapshot.Minor,
) []impact.RefusedManifest {
	if m == nil {
		return nil
	}
	var (
		workers errgroup.Group
		mutex   sync.Mutex
		refused []impact.RefusedManifest
	)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	versions := map[snapshot.Type]func() (*server.Version, error){}
	for i, manifest := range m.waiting {
		if m.Once {
			m.waiting[i] = waitingManifest{}
		}
		resource := definers[manifest.Type]
		if resource == nil || ctx.Err() != nil {
			continue
		}
		if versions[manifest.Type] == nil {
			versions[manifest.Type] = sync.OnceValues(func() (*server.Version, error) {
				return server.NewVersion(resource, manifest.APIVersion.Version, schemas, release)
			})
		}
		version := versions[manifest.Type]
		workers.Go(func() error {
			found := manifest.judge(ctx, version)
			if found.Unjudged != "" || len(found.Violations) > 0 {
				found.Resource = resource.ResourceID
				mutex.Lock()
				defer mutex.Unlock()
				refused = append(refused, found)
			}
			return nil
		})
	}
	_ = workers.Wait() // none fails
	slices.SortFunc(refused, comparePlaces)
	// A file may be given both with the target's CRDs and among the manifests.
	return slices.CompactFunc(refused, func(a, b impact.RefusedManifest) bool { return comparePlaces(a, b) == 0 })
}

func comparePlaces(a, b impact.RefusedManifest) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Kind, b.Kind), a.Compare(b.ObjectName))
}

func (m waitingManifest) judge(ctx context.Context, prepare func() (*server.Version, error)) impact.RefusedManifest {
	found := impact.RefusedManifest{Manifest: *m.Manifest}
	var body server.Object
	if version, err := prepare(); err != nil {
		found.Unjudged = "its CRD cannot be used: " + err.Error()
	} else if kjson.Unmarshal(m.body, &body) != nil {
		found.Unjudged = "it holds a value that JSON cannot express"
	} else {
		found.Violations = version.CreateStrictly(ctx, body)
	}
	return found
}

//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"recorder/cmd/recorder/internal/controlplane"
)

// schemas times the API server's validation, on manifests and on live objects.
func (b *bench) schemas(ctx context.Context) error {
	if b.routeCRD != "" {
		if err := b.checkRoutes(ctx); err != nil {
			return err
		}
	}
	return b.judgeObjects(ctx)
}

const route = `apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: %[1]s, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: gateways}]
  hostnames: [%[1]s.example.com]
  rules:
    - matches: [{path: {type: PathPrefix, value: /%[1]s}}]
      filters: [{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: X-Route, value: %[1]s}]}}]
      backendRefs: [{name: %[1]s, port: 8080}]
    - backendRefs: [{name: fallback, port: 80}]
`

func (b *bench) checkRoutes(ctx context.Context) error {
	crd, err := os.ReadFile(b.routeCRD)
	if err != nil {
		return err
	}
	crds, routes, count := b.path("crds"), b.path("routes"), b.scaled(1000)
	err = errors.Join(os.Mkdir(crds, 0o700), os.Mkdir(routes, 0o700), os.WriteFile(crds+"/routes.yaml", crd, 0o600))
	random := rand.New(rand.NewPCG(b.seed, 0))
	for number := range count {
		text := fmt.Appendf(nil, route, "app-"+noise(random, 8))
		err = errors.Join(err, os.WriteFile(fmt.Sprintf("%s/%d.yaml", routes, number), text, 0o600))
	}
	if err != nil {
		return err
	}
	check := b.recorderJob("h.db", "check", "--crds", crds, routes).named(fmt.Sprintf("`check` on %d HTTPRoutes", count))
	check.exits = nil // they are valid, and a refusal would spare it the rules
	peer := job{name: "`kubectl-validate`", argv: []string{b.kubectlValidate, "--version", "1.30", "--local-crds", crds, routes}}
	return b.compare(ctx, check, peer)
}

// cacheCRD takes the fields of its spec.
const cacheCRD = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "caches.example.com"},
"spec": {"group": "example.com", "scope": "Namespaced", "names": {"plural": "caches", "kind": "Cache"}, "versions": [
{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {
"spec": {"type": "object", "properties": {"settings": {"type": "object", "additionalProperties": {"type": "string"}}, %s}}}}}}]}}`

// judgeObjects times an upgrade in which each object loses a value and breaks a bound.
func (b *bench) judgeObjects(ctx context.Context) error {
	cluster, err := controlplane.Start(ctx, b.path("cluster"), "1.34", "--audit-log-path=")
	if err != nil {
		return err
	}
	defer cluster.Stop()
	count := b.scaled(20000)
	if err := b.fillCaches(ctx, cluster.Client(controlplane.Deployer, "gitops/2.9"), count); err != nil {
		return err
	}
	next := fmt.Appendf(nil, cacheCRD, `"replicas": {"type": "integer", "maximum": 9}`)
	if err := os.WriteFile(b.path("new.json"), next, 0o600); err != nil {
		return err
	}
	report := func(format string) job {
		flags := []string{"--live", "--kubeconfig", cluster.Kubeconfig(controlplane.Admin), "--crds", b.path("new.json"), "-o", format}
		name := fmt.Sprintf("`report --live -o %s` on %d affected objects", format, count)
		return b.recorderJob("none.db", append([]string{"report"}, flags...)...).named(name)
	}
	return b.each(ctx, report("table"), report("json"))
}

func (b *bench) fillCaches(ctx context.Context, client *controlplane.Client, count int) error {
	crd := fmt.Appendf(nil, cacheCRD, `"replicas": {"type": "integer"}, "path": {"type": "string"}`)
	const crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	if _, err := client.Do(ctx, http.MethodPost, crds, controlplane.JSON, crd); err != nil {
		return err
	}
	time.Sleep(2 * time.Second) // for the CRD to be served
	var posts errgroup.Group
	posts.SetLimit(8)
	random := rand.New(rand.NewPCG(b.seed, 0))
	for number := range count {
		var settings []string
		for i := range 15 {
			settings = append(settings, fmt.Sprintf(`"setting-%d": %q`, i, noise(random, 40)))
		}
		spec := `"spec": {"replicas": 12, "path": "/data", "settings": {` + strings.Join(settings, ", ") + `}}`
		object := []byte(applied("example.com/v1", "Cache", fmt.Sprint("cache-", number), spec))
		posts.Go(func() error {
			_, err := client.Do(ctx, http.MethodPost, "/apis/example.com/v1/namespaces/default/caches", controlplane.JSON, object)
			return err
		})
	}
	return posts.Wait()
}

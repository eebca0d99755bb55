//go:build unix

package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"recorder/cmd/recorder/internal/controlplane"
)

// plan times a plan for objects that are stored in a version which goes, and then its script.
func (b *bench) plan(ctx context.Context) error {
	kubectl, err := controlplane.Tool("kubectl")
	if err != nil {
		return err
	}
	cluster, err := controlplane.Start(ctx, b.path("cluster"), "1.34")
	if err != nil {
		return err
	}
	defer cluster.Stop()
	b.kubeconfig = cluster.Kubeconfig(controlplane.Admin)
	shell := func(name, line string) job {
		return job{name: name, argv: []string{"sh", "-c", `PATH=$0:$PATH && cd "$1" && ` + line, filepath.Dir(kubectl), b.dir}}
	}
	for name, versions := range map[string]string{
		"old.yaml": planVersion("v1beta1", true) + ", " + planVersion("v1", false),
		"new.yaml": planVersion("v1", true),
	} {
		if err := os.WriteFile(b.path(name), fmt.Appendf(nil, planCRD, versions), 0o600); err != nil {
			return err
		}
	}
	install := shell("the CRD", "kubectl create -f old.yaml && kubectl wait --for condition=established -f old.yaml")
	if _, err := b.once(ctx, install); err != nil {
		return err
	}
	objects := b.scaled(5000)
	if err := createParts(ctx, cluster.Client(controlplane.Deployer, "gitops/2.9"), objects); err != nil {
		return err
	}

	plan := func(format string, args ...string) job {
		args = append([]string{"plan", "--live", "--kubeconfig", b.kubeconfig, "--crds", b.path("new.yaml"), "-o", format}, args...)
		return b.recorderJob("none.db", args...).named(fmt.Sprintf("`plan -o %s` on %d objects", format, objects))
	}
	hops := plan("table", "--target", "1.37").named("the same with three more stages")
	if err := b.each(ctx, plan("json"), plan("markdown"), plan("script"), plan("table"), hops); err != nil {
		return err
	}
	if err := b.save(ctx, plan("script"), "stage.sh"); err != nil {
		return err
	}
	// The script has work to do only once. The API server takes the new CRD only if that was done.
	again := shell("the script again", "sh stage.sh && kubectl apply --server-side --force-conflicts -f new.yaml")
	for _, run := range []job{shell("its script", "sh stage.sh"), again} {
		taken, err := b.once(ctx, run)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %s | | | | |\n", run.name, taken)
	}
	return nil
}

const planCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: parts.example.com}
spec: {group: example.com, scope: Namespaced, names: {kind: Part, plural: parts}, versions: [%s]}
`

func planVersion(name string, storage bool) string {
	const schema = "{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
	return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: %s}", name, storage, schema)
}

func createParts(ctx context.Context, client *controlplane.Client, count int) error {
	const object = `{"apiVersion":"example.com/v1beta1","kind":"Part","metadata":{"name":"p%d"},"spec":{"size":%[1]d}}`
	var creates errgroup.Group
	creates.SetLimit(8)
	for i := range count {
		creates.Go(func() error {
			body := fmt.Appendf(nil, object, i)
			_, err := client.Do(ctx, http.MethodPost, "/apis/example.com/v1beta1/namespaces/default/parts", controlplane.JSON, body)
			return err
		})
	}
	return creates.Wait()
}

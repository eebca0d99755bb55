//go:build unix

package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensions "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot"
)

// definition is a CRD of about 40 kB with two versions. No two share a schema, and each revision changes a few fields.
func definition(seed uint64, number, revision int) *apiextensions.CustomResourceDefinition {
	random := rand.New(rand.NewPCG(seed, uint64(number)))
	var object func(depth int) apiextensions.JSONSchemaProps
	object = func(depth int) apiextensions.JSONSchemaProps {
		node := apiextensions.JSONSchemaProps{
			Type:        "string",
			Description: "Sets " + noise(random, 6) + strings.Repeat(" for the workload that this resource manages", 1+random.IntN(4)),
		}
		if depth == 0 {
			if random.IntN(20) == 0 {
				node.MaxLength = new(int64(256 >> revision))
			}
			return node
		}
		node.Type, node.Properties = "object", map[string]apiextensions.JSONSchemaProps{}
		for range 3 + random.IntN(4) {
			node.Properties["field"+noise(random, 4)] = object(depth - 1)
		}
		return node
	}
	crd := &apiextensions.CustomResourceDefinition{}
	crd.APIVersion, crd.Kind = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
	crd.Spec.Group, crd.Spec.Scope = fmt.Sprintf("operator%d.example.com", number/10), apiextensions.NamespaceScoped
	crd.Spec.Names = apiextensions.CustomResourceDefinitionNames{
		Plural: fmt.Sprintf("thing%ds", number),
		Kind:   fmt.Sprintf("Thing%d", number),
	}
	crd.Name = crd.Spec.Names.Plural + "." + crd.Spec.Group
	for _, name := range []string{"v1", "v1beta1"} {
		root := apiextensions.JSONSchemaProps{Type: "object", Properties: map[string]apiextensions.JSONSchemaProps{"spec": object(3)}}
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensions.CustomResourceDefinitionVersion{
			Name: name, Served: true, Storage: name == "v1", Schema: &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &root},
		})
	}
	return crd
}

func noise(random *rand.Rand, length int) string {
	letters := make([]byte, length)
	for i := range letters {
		letters[i] = 'a' + byte(random.IntN(26))
	}
	return string(letters)
}

// fill gives a cluster 300 CRDs, and 50 namespaces of 400 objects and 4 Helm releases with 5 revisions each.
func (b *bench) fill(ctx context.Context, client *controlplane.Client) error {
	var posts errgroup.Group
	posts.SetLimit(8)
	post := func(path, body string) {
		posts.Go(func() error {
			_, err := client.Do(ctx, http.MethodPost, path, controlplane.JSON, []byte(body))
			return err
		})
	}
	for number := range max(b.scaled(300), 2) {
		post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", encode(definition(b.seed, number, 0)))
	}
	for number := range b.scaled(50) {
		post("/api/v1/namespaces", fmt.Sprintf(`{"metadata": {"name": "team-%d"}}`, number))
	}
	if err := posts.Wait(); err != nil {
		return err
	}
	time.Sleep(2 * time.Second) // for the last CRDs to be served
	random := rand.New(rand.NewPCG(b.seed, 0))
	for number := range b.scaled(50) {
		in := fmt.Sprintf("/namespaces/team-%d/", number)
		for app := range 40 {
			name := fmt.Sprint("app-", app)
			post("/apis/apps/v1"+in+"deployments", deployment(random, name))
			post("/api/v1"+in+"configmaps", applied("v1", "ConfigMap", name, fmt.Sprintf(`"data": {"settings": %q}`, noise(random, 2000))))
			post("/api/v1"+in+"services", applied("v1", "Service", name, `"spec": {"clusterIP": "None"}`))
			post("/apis/operator0.example.com/v1"+in+"thing0s", applied("operator0.example.com/v1", "Thing0", name, `"spec": {}`))
			post("/apis/operator0.example.com/v1beta1"+in+"thing1s", applied("operator0.example.com/v1beta1", "Thing1", name, `"spec": {}`))
			for replica := range 5 {
				post("/api/v1"+in+"pods", fmt.Sprintf(`{"metadata": {"name": "%s-%d"}, "spec": %s}`, name, replica, podSpec(random)))
			}
		}
		for release := range 4 {
			for _, secret := range revisions(random, fmt.Sprint("team-", number), fmt.Sprint("release-", release)) {
				post("/api/v1"+in+"secrets", secret)
			}
		}
	}
	return posts.Wait()
}

func encode[T any](value T) string {
	text, _ := json.Marshal(value) // strings and API types always encode
	return string(text)
}

// applied is an object as kubectl apply leaves it.
func applied(apiVersion, kind, name, fields string) string {
	const form = `{"apiVersion": %q, "kind": %q, "metadata": {"name": %q, "labels": {"app": %[3]q}, "annotations": {%s}}, %s}`
	annotation := encode(snapshot.LastAppliedAnnotation) + ": " + encode(fmt.Sprintf(form, apiVersion, kind, name, "", fields))
	return fmt.Sprintf(form, apiVersion, kind, name, annotation, fields)
}

func podSpec(random *rand.Rand) string {
	var env []string
	for i := range 15 {
		env = append(env, fmt.Sprintf(`{"name": "SETTING_%d", "value": %q}`, i, noise(random, 24)))
	}
	return `{"containers": [{"name": "main", "image": "none", "env": [` + strings.Join(env, ", ") + `]}]}`
}

func deployment(random *rand.Rand, name string) string {
	return applied("apps/v1", "Deployment", name, fmt.Sprintf(
		`"spec": {"selector": {"matchLabels": {"app": %q}}, "template": {"metadata": {"labels": {"app": %[1]q}}, "spec": %s}}`,
		name,
		podSpec(random),
	))
}

// revisions are the Secrets of a Helm release of 15 Deployments.
func revisions(random *rand.Rand, namespace, name string) []string {
	var manifest bytes.Buffer
	for i := range 15 {
		document, _ := yaml.JSONToYAML([]byte(deployment(random, fmt.Sprint(name, "-", i)))) // it is valid JSON
		manifest.WriteString("---\n" + string(document))
	}
	var secrets []string
	for i, status := range []string{"superseded", "superseded", "superseded", "superseded", "deployed"} {
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		fmt.Fprintf(zipper, `{"name": %q, "namespace": %q, "version": %d, "info": {"status": %q}, "manifest": %s,
			"chart": {"metadata": {"name": %[1]q, "version": "1.0.0", "apiVersion": "v2"},
			  "templates": [{"name": "templates/all.yaml", "data": %[6]s}]}}`,
			name, namespace, i+1, status, encode(manifest.String()), encode(manifest.Bytes()))
		_ = zipper.Close() // it writes to memory
		secrets = append(
			secrets,
			fmt.Sprintf(
				`{"metadata": {"name": "sh.helm.release.v1.%s.v%d", "labels": {"owner": "helm", "name": %[1]q, "status": %[3]q,
				  "version": "%[2]d"}},
			"type": "helm.sh/release.v1", "stringData": {"release": %[4]q}}`,
				name,
				i+1,
				status,
				base64.StdEncoding.EncodeToString(packed.Bytes()),
			),
		)
	}
	return secrets
}

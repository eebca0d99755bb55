//go:build lab

package schema_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	v1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"recorder/diff/schema"
)

// release reads a published set of CRDs, keyed by plural and version.
func release(tb testing.TB, name string) map[string]schema.Schema {
	tb.Helper()
	file, err := os.Open(filepath.Join(os.Getenv("RECORDER_LAB"), "crds", name+".yaml"))
	if err != nil {
		tb.Fatalf("%v; set RECORDER_LAB to the lab's folder", err)
	}
	defer func() { _ = file.Close() }()
	schemas := map[string]schema.Schema{}
	for decoder := yaml.NewYAMLOrJSONDecoder(file, 4096); ; {
		var crd v1.CustomResourceDefinition
		if err := decoder.Decode(&crd); errors.Is(err, io.EOF) {
			return schemas
		} else if err != nil {
			tb.Fatal(err)
		}
		for _, version := range crd.Spec.Versions {
			text := marshal(tb, version.Schema.OpenAPIV3Schema)
			schemas[crd.Spec.Names.Plural+"/"+version.Name] = schema.Schema{JSON: text, KeepsUnknownFields: crd.Spec.PreserveUnknownFields}
		}
	}
}

func TestPublishedSchemasEqualThemselvesRespelled(t *testing.T) {
	for _, name := range []string{"flux-source-v1.8.0", "gateway-api-v1.2.0", "istio-v1.22.0", "knative-serving-v0.23.0"} {
		for version, s := range release(t, name) {
			var indented bytes.Buffer
			if err := json.Indent(&indented, s.JSON, "", " "); err != nil {
				t.Fatal(err)
			}
			if result, err := schema.Compare(s, schema.Schema{JSON: indented.Bytes()}); err != nil || !result.Empty() {
				t.Errorf("%s %s: got %v, %v", name, version, result, err)
			}
		}
	}
}

func TestKnativeGainingSchemasBreaksInAFewLines(t *testing.T) {
	from, to := release(t, "knative-serving-v0.22.0"), release(t, "knative-serving-v0.23.0")
	for version, most := range map[string]int{"routes/v1": 1, "revisions/v1": 1, "configurations/v1": 1, "services/v1": 8} {
		result, err := schema.Compare(from[version], to[version])
		pruned := schema.Change{Path: ".", Detail: "unknown fields are now pruned", Breaking: true}
		if err != nil || !slices.Contains(result.Changes, pruned) || len(result.Changes) > most {
			t.Errorf("%s: got %v, %v", version, result, err)
		}
	}
}

func BenchmarkReleases(b *testing.B) {
	for _, names := range [][2]string{{"istio-v1.15.0", "istio-v1.22.0"}, {"gateway-api-v0.6.0", "gateway-api-v0.8.0"},
		{"gateway-api-v1.1.0", "gateway-api-v1.2.0"}} {
		from, to := release(b, names[0]), release(b, names[1])
		b.Run(names[1], func(b *testing.B) {
			for b.Loop() {
				for version, before := range from {
					if after, ok := to[version]; ok {
						if _, err := schema.Compare(before, after); err != nil {
							b.Fatal(err)
						}
					}
				}
			}
		})
	}
}

package files

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"recorder/snapshot"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// asKubectlSends converts YAML with kubectl's own reader.
func asKubectlSends(t testing.TB, text string) string {
	t.Helper()
	data, err := kyaml.ToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func observeText(t *testing.T, text string) (snapshot.Observation, error) {
	return Observe(t.Context(), []string{Stdin}, strings.NewReader(text))
}

func mustObserve(t *testing.T, text string) snapshot.Observation {
	t.Helper()
	observation, err := observeText(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return observation
}

// edit replaces each old text, which must be there, with the new one after it.
func edit(t *testing.T, text string, oldNew ...string) string {
	t.Helper()
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(text, oldNew[i]) {
			t.Fatalf("the sample lacks %q", oldNew[i])
		}
		text = strings.Replace(text, oldNew[i], oldNew[i+1], 1)
	}
	return text
}

var sameDefinition = cmp.Options{
	cmpopts.IgnoreFields(snapshot.CRD{}, "UID", "ResourceVersion", "StoredVersions", "AppliedBytes", "StoredBytes"),
	cmpopts.EquateEmpty(),
}

var widgetsID = snapshot.ParseResourceID("widgets.example.com")

func TestSchemaValuesAreReadAsKubectlReadsThem(t *testing.T) {
	observation := mustObserve(t, sample(t, "widgets.yaml"))
	widgets := observation.Surface.Resources[widgetsID]
	if got := strings.Join(widgets.Served(), " ") + ", " + widgets.Storage(); got != "v1 v1beta1, v1" || len(observation.Schemas) != 1 {
		t.Errorf("served and storage are %s, with %d schemas", got, len(observation.Schemas))
	}
	schema := string(observation.Schemas[widgets.Version("v1").Schema])
	for _, want := range []string{
		`"default":16,"maximum":1000`, `"default":420`, `"default":9007199254740993`, `"default":1,"enum":[1,2.5]`,
		`"default":"2024-01-02"`, `"default":true`, `"enum":["on","off",null]`, `"default":{"a":2,"z":1}`, `"true":{`, `"404":{`,
	} {
		if !strings.Contains(schema, want) {
			t.Errorf("the schema lacks %s:\n%s", want, schema)
		}
	}
}

func TestOneCRDHoweverSavedGivesOneSurface(t *testing.T) {
	clean := sample(t, "widgets.yaml")
	compact := asKubectlSends(t, clean)
	pretty, err := json.MarshalIndent(json.RawMessage(compact), "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	untyped := edit(t, compact, `"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",`, "")
	want := mustObserve(t, clean)
	for name, text := range map[string]string{
		"as JSON with sorted keys":   compact,
		"as JSON indented with tabs": string(pretty),
		"with JSON's rarer escapes":  edit(t, compact, "😀", `\ud83d\ude00`, "k8s.io/v1", `k8s.io\/v1`),
		"with other number forms":    edit(t, compact, `"default":1,`, `"default":1.0,`, "2.5", "25e-1"),
		"with an empty list absent":  edit(t, clean, "              required: []\n", ""),
		"with server defaults": edit(t, clean, "kind: Widget", "kind: Widget, singular: widget, listKind: WidgetList", "  scope:",
			"  conversion: {strategy: None}\n  scope:"),
		"twice":                 clean + "---\n" + compact,
		"among other manifests": "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n---\n" + clean + "---\nreplicas: 3\n",
		"beside a kustomize patch": clean +
			"---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n" +
			"metadata: {name: widgets.example.com}\nspec: {conversion: {strategy: Webhook}}\n",
		"in a List": `{"apiVersion":"v1","items":[` + compact + `],"kind":"List"}`,
		"in a server's typed list": `{"kind":"CustomResourceDefinitionList","apiVersion":"apiextensions.k8s.io/v1","items":[` +
			untyped + `]}`,
		"in a large typed list": `{"items":[` + strings.Repeat(untyped+",", wholeBytes/len(untyped)+1) + untyped +
			`],"kind":"CustomResourceDefinitionList","apiVersion":"apiextensions.k8s.io/v1"}`,
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustObserve(t, text), sameDefinition); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTopLevelFormsOfV1beta1ApplyToEachVersion(t *testing.T) {
	const v1 = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  preserveUnknownFields: true
  names: {plural: gadgets, kind: Gadget}
  versions:
  - &first
    name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
    additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]
    schema: {openAPIV3Schema: {properties: {spec: {properties: {size: {type: integer}}}}}}
  - {<<: *first, name: v1, storage: false}
`
	if diff := cmp.Diff(mustObserve(t, v1), mustObserve(t, sample(t, "gadgets-v1beta1.yaml")), sameDefinition); diff != "" {
		t.Error(diff)
	}
}

func TestStoredVersionsCountOnlyInALiveDump(t *testing.T) {
	generated := sample(t, "widgets.yaml") + "status:\n  storedVersions: [v1beta1, v1]\n"
	if got := mustObserve(t, generated).Surface.Resources[widgetsID].CRD.StoredVersions; len(got) != 0 {
		t.Errorf("a generated CRD has stored versions %v", got)
	}
	live := edit(t, generated, "metadata:\n", "metadata:\n  uid: 0a1b\n")
	if diff := cmp.Diff([]string{"v1", "v1beta1"}, mustObserve(t, live).Surface.Resources[widgetsID].CRD.StoredVersions); diff != "" {
		t.Error(diff)
	}
}

func TestInvalidCRDIsNamedWithItsVersionAndField(t *testing.T) {
	for name, c := range map[string]struct{ from, to, want string }{
		"a bound is a string": {"maximum: 1e3", "maximum: hunter2",
			"<stdin>:26: CRD widgets.example.com, version v1beta1: " +
				"schema.openAPIV3Schema.properties.spec.properties.size.maximum: may not be this string"},
		"a bound is infinite": {"maximum: 1e3", "maximum: .inf", "size.maximum: may not be this number"},
		"a fault is under a map": {"{type: integer}\n    -", "{type: [hunter2]}\n    -",
			"limits.additionalProperties.type: may not be a list"},
		"a field has no type":        {"size: {type: integer,", "size: {", "properties[spec].properties[size].type: must not be empty"},
		"a field is a reference":     {"size: {type: integer", "size: {$ref: hunter2", "size].$ref: $ref is not supported"},
		"a version has no schema":    {"- <<: *beta", "- served: true", "version v1: schema.openAPIV3Schema: is required"},
		"two versions are stored":    {"storage: no", "storage: yes", "spec.versions: must have exactly one"},
		"no version is stored":       {"storage: true", "storage: false", "spec.versions: must have exactly one"},
		"a version is listed twice":  {"name: v1\n", "name: v1beta1\n", "spec.versions: must contain unique"},
		"a version name is no label": {"name: v1\n", "name: V1.0\n", "version V1.0: name: a DNS-1035 label"},
		"the scope is missing":       {"  scope: Namespaced\n", "", "<stdin>:2: CRD widgets.example.com: spec.scope: is required"},
		"the name does not match":    {"plural: widgets", "plural: gizmos", "metadata.name: must be"},
		"the apiVersion is unknown":  {"k8s.io/v1", "k8s.io/v2", "apiVersion: must be"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := observeText(t, edit(t, sample(t, "widgets.yaml"), c.from, c.to))
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "CRD widgets.example.com") ||
				strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v\nwant %s", err, c.want)
			}
		})
	}
}

func FuzzObserve(f *testing.F) {
	f.Add(sample(f, "widgets.yaml"))
	f.Add(asKubectlSends(f, sample(f, "widgets.yaml")))
	f.Add(sample(f, "gadgets-v1beta1.yaml"))
	f.Add(legacyDiscovery)
	f.Add(aggregatedDiscovery)
	f.Fuzz(func(t *testing.T, text string) {
		observation, err := observeText(t, text)
		if err != nil {
			return
		}
		for _, resource := range observation.Surface.Resources {
			if resource.CRD != nil && resource.Storage() == "" {
				t.Errorf("%s was accepted with no storage version", resource.ResourceID)
			}
			for _, version := range resource.Versions {
				if version.Schema != "" && !json.Valid(observation.Schemas[version.Schema]) {
					t.Errorf("%s %s has no valid schema", resource.ResourceID, version.Name)
				}
			}
		}
	})
}

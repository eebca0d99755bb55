package objects

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

func decoded[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return &value
}

func TestWhichObjectsAreNamed(t *testing.T) {
	applied := func(apiVersion, kind string) string {
		return fmt.Sprintf(
			`{"annotations": {%q: %q}}`,
			snapshot.LastAppliedAnnotation,
			fmt.Sprintf(`{"apiVersion": %q, "data": "hunter2", "kind": %q}`, apiVersion, kind),
		)
	}
	for _, test := range []struct {
		name, resource, metadata string
		named                    bool
	}{
		{"not one that involves only GA versions", "daemonsets.apps", applied("apps/v1", "DaemonSet"), false},
		{"one last applied at a beta", "daemonsets.apps", applied("apps/v1beta2", "DaemonSet"), true},
		{"not one that copied another kind's annotation", "controllerrevisions.apps", applied("apps/v1beta2", "DaemonSet"), false},
		{"one written at a beta", "daemonsets.apps", `{"managedFields": [{"manager": "a", "apiVersion": "apps/v1beta2"}]}`, true},
		{"one owned by a custom resource", "secrets", `{"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Widget"}]}`, true},
		{"any of a resource that has a beta", "cronjobs.batch", `{}`, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			found := newCollector(lifecycle.SurfaceAt(24).Resources[snapshot.ParseResourceID(test.resource)])
			found.add(decoded[metav1.ObjectMeta](t, test.metadata))
			if list := found.finish(); list.Count != 1 || (len(list.Objects) == 1) != test.named ||
				strings.Contains(fmt.Sprint(list), "hunter2") {
				t.Errorf("got %+v", list)
			}
		})
	}
}

func TestAWriterCountsEachObjectOnceAtItsNewestVersion(t *testing.T) {
	found := newCollector(&snapshot.Resource{})
	for range 2 {
		found.add(decoded[metav1.ObjectMeta](t, `{"managedFields": [
			{"manager": "a", "apiVersion": "batch/v1beta1", "time": "2030-01-01T00:00:00Z"},
			{"manager": "a", "apiVersion": "batch/v1", "time": "2030-01-02T00:00:00Z"},
			{"manager": "a", "apiVersion": "batch/v1", "subresource": "status"}]}`))
	}
	if writers := found.finish().Writers; len(writers) != 1 || writers[0].Objects != 2 || writers[0].APIVersion.Version != "v1" {
		t.Errorf("got %+v", writers)
	}
}

func TestWhichResourcesAreScanned(t *testing.T) {
	surface := lifecycle.SurfaceAt(21)
	for _, resource := range surface.Resources {
		resource.Verbs = []string{"list", "patch"}
	}
	surface.Resources[snapshot.ResourceID{Name: "componentstatuses"}].Verbs = []string{"list"}
	for name, want := range map[string]bool{
		"ingresses.networking.k8s.io": true, "ingresses.extensions": false, "events": false, "events.events.k8s.io": false,
		"componentstatuses": false, "secrets": false,
	} {
		if got := slices.ContainsFunc(scanned(surface, false), func(r *snapshot.Resource) bool { return r.String() == name }); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
	if len(scanned(surface, true)) != len(scanned(surface, false))+1 {
		t.Error("Secrets cannot be asked for")
	}
}

func TestWhichVersionIsListed(t *testing.T) {
	for _, test := range []struct {
		name     string
		versions []snapshot.Version
		want     string
	}{
		{"the stored one", []snapshot.Version{{Name: "v2", Served: true}, {Name: "v1", Served: true, Storage: true}}, "v1"},
		{"not a deprecated one", []snapshot.Version{{Name: "v2", Served: true},
			{Name: "v1", Served: true, Storage: true, Deprecated: true}}, "v2"},
		{"not one that is switched off", []snapshot.Version{{Name: "v2", Served: true}, {Name: "v1", Storage: true}}, "v2"},
		{"a deprecated one if there is no other", []snapshot.Version{{Name: "v1", Served: true, Deprecated: true}}, "v1"},
	} {
		resource := &snapshot.Resource{
			ResourceID: snapshot.ParseResourceID("widgets.example.com"),
			Versions:   test.versions,
			CRD:        &snapshot.CRD{},
		}
		surface := snapshot.NewSurface()
		surface.Install(resource)
		if got := versionToList(surface, resource); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestRulesOfWebhooksPoliciesAndBindings(t *testing.T) {
	const rule = `[{"apiGroups": ["batch"], "apiVersions": ["v1"], "resources": ["jobs"], "operations": ["*"]}]`
	for text, want := range map[string]string{
		`{"webhooks": [{"name": "hook", "rules": ` + rule + `}]}`:                               "hook false true",
		`{"webhooks": [{"name": "hook", "matchPolicy": "Exact", "rules": ` + rule + `}]}`:       "hook false false",
		`{"apiVersion": "a/v1beta1", "webhooks": [{"name": "hook", "rules": ` + rule + `}]}`:    "hook false false",
		`{"spec": {"matchConstraints": {"resourceRules": ` + rule + `}}}`:                       " false true",
		`{"spec": {"matchConstraints": {"excludeResourceRules": ` + rule + `}}}`:                " true true",
		`{"spec": {"matchResources": {"matchPolicy": "Exact", "resourceRules": ` + rule + `}}}`: " false false",
	} {
		var facts snapshot.Facts
		err := addSpec(&facts, snapshot.ResourceID{}, []byte(text))
		var got []string
		for _, r := range facts.Admission {
			got = append(got, fmt.Sprint(r.Webhook, " ", r.Excludes, r.Equivalent, r.Groups, r.Versions, r.Resources, r.Operations))
		}
		if err != nil || !slices.Equal(got, []string{want + " [batch] [v1] [jobs] [*]"}) {
			t.Errorf("%s gives %q, with error %v", text, got, err)
		}
	}
}

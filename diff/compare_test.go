package diff_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "7"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// crd builds a custom resource. A version's name may end in * for storage, ! for deprecated and - for not served.
func crd(name string, versions ...string) *snapshot.Resource {
	id := snapshot.ParseResourceID(name)
	resource := &snapshot.Resource{ResourceID: id, Kind: id.Name, CRD: &snapshot.CRD{Conversion: "None"}}
	for _, version := range versions {
		resource.Versions = append(resource.Versions, snapshot.Version{
			Name:   strings.TrimRight(version, "*!-"),
			Served: !strings.Contains(version, "-"), Storage: strings.Contains(version, "*"), Deprecated: strings.Contains(version, "!"),
		})
	}
	slices.SortFunc(resource.Versions, func(a, b snapshot.Version) int { return snapshot.CompareVersions(a.Name, b.Name) })
	return resource
}

func with(resource *snapshot.Resource, edit func(*snapshot.Resource)) *snapshot.Resource {
	edit(resource)
	return resource
}

func surfaceOf(resources ...*snapshot.Resource) snapshot.Surface {
	surface := snapshot.NewSurface()
	surface.Install(resources...)
	return surface
}

// brief writes each change on a line, with ! if it is breaking.
func brief(t *testing.T, from, to snapshot.Surface, schemas diff.Schemas) []string {
	t.Helper()
	changes, err := diff.Compare(from, to, schemas)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, c := range changes {
		line := fmt.Sprint(c.Type, " ", c.Resource, " ", c.Version)
		if c.Version == "" && c.From+c.To != "" {
			line += " " + c.From + ">" + c.To
		}
		if c.Replacement != "" {
			line += " use " + c.Replacement
		}
		words := strings.Fields(line)
		for _, detail := range c.Details {
			words = append(words, "["+detail.Path+"]")
		}
		if c.Breaking {
			words = append(words, "!")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func TestCompareCustomResources(t *testing.T) {
	type resources = []*snapshot.Resource
	schemas := snapshot.Schemas{
		"size":  []byte(`{"type":"object","properties":{"size":{"type":"integer"}}}`),
		"same":  []byte(`{"properties":{"size":{"type":"integer"}},"type":"object","required":[]}`),
		"count": []byte(`{"type":"object","properties":{"count":{"type":"integer"}}}`),
	}
	shaped := func(digests ...snapshot.Digest) func(*snapshot.Resource) {
		return func(r *snapshot.Resource) {
			for i, digest := range digests {
				r.Versions[i].Schema = digest
			}
		}
	}
	subresources := func(names ...string) func(*snapshot.Resource) {
		return func(r *snapshot.Resource) { r.Versions[0].Subresources = names }
	}
	for _, test := range []struct {
		name     string
		from, to resources
		want     []string
	}{
		{"a kind may lack the version that its group prefers",
			resources{crd("pots.a.io", "v1alpha1*"), crd("pans.a.io", "v1alpha1*")},
			resources{crd("pots.a.io", "v1alpha1*"), crd("pans.a.io", "v1alpha1*", "v1alpha2")},
			[]string{"preferred-version v1alpha1>v1alpha2", "most-stable-version pans v1alpha1>v1alpha2", "version-added pans v1alpha2"}},
		{"storage and deprecation play no part in the most stable version",
			resources{crd("pots.a.io", "v1alpha3", "v1beta1*")}, resources{crd("pots.a.io", "v1alpha3*", "v1beta1!")},
			[]string{"version-deprecated pots v1beta1 use a.io/v1alpha3", "storage-version pots v1beta1>v1alpha3"}},
		{"switching off the stable version falls back to an alpha",
			resources{crd("pots.a.io", "v1*", "v2alpha1")}, resources{crd("pots.a.io", "v1*-", "v2alpha1")},
			[]string{"preferred-version v1>v2alpha1", "most-stable-version pots v1>v2alpha1",
				"version-removed pots v1 use a.io/v2alpha1 !"}},
		{"dropping a version that was switched off changes nothing that is served",
			resources{crd("pots.a.io", "v1*", "v1beta1-")}, resources{crd("pots.a.io", "v1*")}, nil},
		{"the newer dated version replaces the older",
			resources{crd("pots.a.io", "v1api20220101", "v1api20230501", "v1api20241101*")},
			resources{crd("pots.a.io", "v1api20230501", "v1api20241101*")},
			[]string{"preferred-version v1api20220101>v1api20230501", "most-stable-version pots v1api20220101>v1api20230501",
				"version-removed pots v1api20220101 use a.io/v1api20241101 !"}},
		{"the older dated version never replaces the newer",
			resources{crd("pots.a.io", "v1api20230501*", "v1api20241101")}, resources{crd("pots.a.io", "v1api20230501*")},
			[]string{"version-removed pots v1api20241101 !"}},
		{"a resource comes and goes with each of its versions",
			resources{crd("pots.a.io", "v1*", "v1beta1")}, resources{crd("pans.b.io", "v1*")},
			[]string{"resource-removed pots v1> !", "version-removed pots v1 !", "version-removed pots v1beta1 !",
				"resource-added pans >v1", "version-added pans v1"}},
		{"a group that was served under two names moves",
			resources{crd("pots.old.io", "v1*"), crd("pots.new.io", "v1*")}, resources{crd("pots.new.io", "v1*")},
			[]string{"resource-moved pots old.io>new.io use new.io/v1 !", "version-removed pots v1 use new.io/v1 !"}},
		{"a kind that another project also uses does not move",
			resources{crd("gates.mesh.io", "v1*"), crd("routes.mesh.io", "v1*"), crd("gates.other.io", "v1*")},
			resources{crd("routes.mesh.io", "v1*"), crd("gates.other.io", "v1*")},
			[]string{"resource-removed gates v1> !", "version-removed gates v1 !"}},
		{"stored versions shrink",
			resources{with(crd("pots.a.io", "v1*"), func(r *snapshot.Resource) { r.CRD.StoredVersions = []string{"v1", "v1beta1"} })},
			resources{with(crd("pots.a.io", "v1*"), func(r *snapshot.Resource) { r.CRD.StoredVersions = []string{"v1"} })},
			[]string{"stored-versions pots v1,v1beta1>v1"}},
		{"a schema spelled another way is no change",
			resources{with(crd("pots.a.io", "v1*"), shaped("size"))}, resources{with(crd("pots.a.io", "v1*"), shaped("same"))}, nil},
		{"each version is judged by its own schema",
			resources{with(crd("pots.a.io", "v1*", "v1beta1"), shaped("size", "size"))},
			resources{with(crd("pots.a.io", "v1*", "v1beta1"), shaped("size", "count"))},
			[]string{"schema pots v1beta1 [.size] [.count] !"}},
		{"a new most stable version comes with its migration list",
			resources{with(crd("pots.a.io", "v1beta1*"), shaped("size"))},
			resources{with(crd("pots.a.io", "v1", "v1beta1*"), shaped("count", "size"))},
			[]string{"preferred-version v1beta1>v1", "most-stable-version pots v1beta1>v1 [.size] [.count]", "version-added pots v1"}},
		{"gaining scale is compatible",
			resources{crd("pots.a.io", "v1*")}, resources{with(crd("pots.a.io", "v1*"), subresources("scale"))},
			[]string{"subresources pots v1 [scale]"}},
		{"gaining status breaks those who write it with the object",
			resources{crd("pots.a.io", "v1*")}, resources{with(crd("pots.a.io", "v1*"), subresources("status"))},
			[]string{"subresources pots v1 [status] !"}},
		{"losing a subresource breaks",
			resources{with(crd("pots.a.io", "v1*"), subresources("scale"))}, resources{crd("pots.a.io", "v1*")},
			[]string{"subresources pots v1 [scale] !"}},
		{"losing a field selector breaks, and losing a column does not",
			resources{with(crd("pots.a.io", "v1*"), func(r *snapshot.Resource) {
				r.Versions[0].SelectableFields, r.Versions[0].Columns = []string{".spec.colour"}, []snapshot.Column{{Name: "Colour"}}
			})}, resources{crd("pots.a.io", "v1*")},
			[]string{"schema pots v1 [.spec.colour] !", "printer-columns pots v1 [Colour]"}},
		{"a new scope breaks, and so does losing the conversion webhook",
			resources{with(crd("pots.a.io", "v1*", "v2"), func(r *snapshot.Resource) { r.Namespaced, r.CRD.Conversion = true, "Webhook" })},
			resources{crd("pots.a.io", "v1*", "v2")}, []string{"schema pots [scope] [conversion] !"}},
		{"a CRD that could not be read before has not changed",
			resources{with(crd("pots.a.io", "v1", "v1beta1"), func(r *snapshot.Resource) { r.CRD = nil })},
			resources{with(crd("pots.a.io", "v1*", "v1beta1!"), shaped("size", "count"))}, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			if d := cmp.Diff(test.want, brief(t, surfaceOf(test.from...), surfaceOf(test.to...), schemas)); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestCompareReleases(t *testing.T) {
	for _, test := range []struct {
		from, to snapshot.Minor
		want     []string
	}{
		{21, 22, []string{"release 1.21>1.22", "resource-moved ingresses extensions>networking.k8s.io use networking.k8s.io/v1 !"}},
		{20, 21, []string{"most-stable-version cronjobs v1beta1>v1", "version-deprecated cronjobs v1beta1 use batch/v1",
			"preferred-version v1beta1>v1"}},
		{24, 25, []string{"resource-removed podsecuritypolicies v1beta1> !"}},
		{32, 33, []string{"version-deprecated endpoints v1"}},
	} {
		got := brief(t, lifecycle.SurfaceAt(test.from), lifecycle.SurfaceAt(test.to), nil)
		for _, want := range test.want {
			if !slices.Contains(got, want) {
				t.Errorf("%s to %s lacks %q:\n%s", test.from, test.to, want, strings.Join(got, "\n"))
			}
		}
	}
}

func TestAnOutageIsNeitherARemovalNorAnAddition(t *testing.T) {
	metrics := snapshot.GroupVersion{Group: "metrics.a.io", Version: "v1"}
	other := crd("pots.a.io", "v1*")
	up := surfaceOf(other, with(crd("nodes.metrics.a.io", "v1"), func(r *snapshot.Resource) { r.CRD = nil }))
	downAfter := func(previous snapshot.Surface) snapshot.Surface {
		down := surfaceOf(other)
		down.MarkUnavailable(metrics)
		down.CarryOver(previous)
		return down
	}
	for _, test := range []struct {
		name     string
		from, to snapshot.Surface
		want     []string
	}{
		{"going down", up, downAfter(up), []string{"unavailable v1"}},
		{"coming back", downAfter(downAfter(up)), up, []string{"available v1"}},
		{"down since the first observation", downAfter(downAfter(snapshot.Surface{})), up, []string{"available v1"}},
		{"installed, and up only later", downAfter(surfaceOf(other)), up,
			[]string{"available v1", "resource-added nodes >v1", "version-added nodes v1"}},
	} {
		if d := cmp.Diff(test.want, brief(t, test.from, test.to, nil)); d != "" {
			t.Errorf("%s: %s", test.name, d)
		}
	}
}

func anySurface(t *rapid.T, label string) snapshot.Surface {
	var resources []*snapshot.Resource
	for _, name := range []string{"pots.a.io", "pans.a.io", "pots.b.io"} {
		var versions []string
		for _, version := range []string{"v2", "v1", "v1beta1", "v2alpha1", "foo"} {
			if mark := rapid.SampledFrom([]string{"absent", "absent", "", "!", "-"}).Draw(t, label); mark != "absent" {
				versions = append(versions, version+mark)
			}
		}
		if len(versions) > 0 {
			versions[0] += "*"
			resources = append(resources, crd(name, versions...))
		}
	}
	return surfaceOf(resources...)
}

func TestASurfaceComparedWithACopyIsEmpty(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		surface := anySurface(t, "version")
		copied := surface.Clone()
		for id, resource := range surface.Resources {
			text, _ := json.Marshal(resource)
			copied.Resources[id] = &snapshot.Resource{}
			if err := json.Unmarshal(text, copied.Resources[id]); err != nil {
				t.Fatal(err)
			}
		}
		if changes, err := diff.Compare(surface, copied, nil); err != nil || len(changes) > 0 {
			t.Fatalf("%+v, %v", changes, err)
		}
	})
}

func TestAddedAndRemovedVersionsLeadFromOneSurfaceToTheOther(t *testing.T) {
	served := func(surface snapshot.Surface) map[snapshot.API]int {
		apis := map[snapshot.API]int{}
		for id, resource := range surface.Resources {
			for _, version := range resource.Served() {
				apis[id.At(version)] = 1
			}
		}
		return apis
	}
	rapid.Check(t, func(t *rapid.T) {
		from, to := anySurface(t, "from"), anySurface(t, "to")
		changes, err := diff.Compare(from, to, nil)
		if err != nil {
			t.Fatal(err)
		}
		got := served(from)
		for _, change := range changes {
			got[change.API()] += map[diff.Type]int{diff.VersionAdded: 1, diff.VersionRemoved: -1}[change.Type]
			if got[change.API()] == 0 {
				delete(got, change.API())
			}
		}
		if d := cmp.Diff(served(to), got); d != "" {
			t.Fatal(d)
		}
	})
}

func TestHazards(t *testing.T) {
	schemas := snapshot.Schemas{"a": []byte(`{"type":"object","properties":{"a":{"type":"string"}}}`), "b": []byte(`{"type":"object"}`)}
	for name, test := range map[string]struct {
		edit func(*snapshot.Resource)
		want []string
	}{
		"a small CRD with one schema": {func(*snapshot.Resource) {}, nil},
		"schemas differ under None":   {func(r *snapshot.Resource) { r.Versions[1].Schema = "b" }, []string{"no-conversion 0"}},
		"schemas differ under a webhook": {
			func(r *snapshot.Resource) { r.Versions[1].Schema, r.CRD.Conversion = "b", "Webhook" }, nil},
		"near the annotation's limit": {func(r *snapshot.Resource) { r.CRD.AppliedBytes = 260000 }, []string{"apply-size 2144"}},
		"near etcd's limit": {
			func(r *snapshot.Resource) { r.CRD.AppliedBytes, r.CRD.StoredBytes = 1500000, 1500000 },
			[]string{"etcd-size 72864", "apply-size -1237856"}},
	} {
		resource := crd("pots.a.io", "v1*", "v1beta1")
		resource.Versions[0].Schema, resource.Versions[1].Schema = "a", "a"
		hazards, err := diff.Hazards(with(resource, test.edit), schemas)
		var got []string
		for _, hazard := range hazards {
			got = append(got, fmt.Sprint(hazard.Type, " ", hazard.BytesLeft))
		}
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v (%v), want %v", name, got, err, test.want)
		}
	}
}

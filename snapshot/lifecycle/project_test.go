package lifecycle_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// surfaceOf builds a surface as discovery does. A group prefers the version named first.
func surfaceOf(release snapshot.Minor, apis ...snapshot.API) snapshot.Surface {
	surface := snapshot.NewSurface()
	surface.Release = snapshot.Release{Minor: release, Version: "v" + release.String() + ".3"}
	for _, api := range apis {
		surface.AddResources(&metav1.APIResourceList{
			GroupVersion: api.GroupVersion().String(),
			APIResources: []metav1.APIResource{{Name: api.Resource}},
		})
	}
	return surface
}

func served(surface snapshot.Surface) map[snapshot.ResourceID][]string {
	versions := map[snapshot.ResourceID][]string{}
	for id, resource := range surface.Resources {
		versions[id] = resource.Served()
	}
	return versions
}

func TestProject(t *testing.T) {
	const batch, network, dra = "batch", "networking.k8s.io", "resource.k8s.io"
	for _, test := range []struct {
		name     string
		from, to snapshot.Minor
		now      snapshot.API
		// want is the versions left to both the resource and its group, or the resource alone if wantGroup is set.
		want, wantGroup []string
	}{
		{name: "a GA version arrives and is preferred", from: 20, to: 21, now: api(batch, "v1beta1", "cronjobs"),
			want: []string{"v1", "v1beta1"}},
		{name: "a removed version goes, across several releases", from: 20, to: 30, now: api(batch, "v1beta1", "cronjobs"),
			want: []string{"v1"}},
		{name: "a group goes with its last resource", from: 21, to: 22, now: api("extensions", "v1beta1", "ingresses")},
		{name: "a resource goes and its group stays", from: 20, to: 25, now: api("policy", "v1beta1", "podsecuritypolicies"),
			wantGroup: []string{"v1"}},
		{name: "a version that is switched off stays off", from: 22, to: 23, now: api(batch, "v1", "cronjobs"), want: []string{"v1"}},
		{name: "switching one beta on does not switch the next on", from: 32, to: 33, now: api(dra, "v1beta1", "deviceclasses"),
			want: []string{"v1beta1"}},
		{name: "an aggregated API stays", from: 20, to: 34, now: api("metrics.k8s.io", "v1beta1", "pods"), want: []string{"v1beta1"}},
		{name: "a version served ahead of the table stays", from: 29, to: 30, now: api(network, "v1beta1", "servicecidrs"),
			want: []string{"v1beta1"}},
		{name: "a rollback loses the new and regains the old", from: 25, to: 20, now: api(batch, "v1", "cronjobs"),
			want: []string{"v1beta1"}},
		{name: "a planned removal applies past the newest release", from: 37, to: 38, now: api(dra, "v1beta1", "deviceclasses")},
	} {
		t.Run(test.name, func(t *testing.T) {
			future := lifecycle.Project(surfaceOf(test.from, test.now), test.to)
			resource, listed := future.Resources[test.now.ResourceID()]
			if got := resource.Served(); !slices.Equal(got, test.want) || listed != (test.want != nil) {
				t.Errorf("the resource (listed: %v) has %v, want %v", listed, got, test.want)
			}
			want := test.wantGroup
			if want == nil {
				want = test.want
			}
			if group, listed := future.Groups[test.now.Group]; !slices.Equal(group.Versions, want) || listed != (want != nil) {
				t.Errorf("the group (listed: %v) has %v, want %v", listed, group.Versions, want)
			}
			if future.Release != (snapshot.Release{Minor: test.to}) {
				t.Errorf("the release is %v", future.Release)
			}
		})
	}
}

func TestProjectLeavesACRDWithABuiltInName(t *testing.T) {
	custom := api("storagemigration.k8s.io", "v1alpha1", "storageversionmigrations")
	now := surfaceOf(30, custom)
	now.Resources[custom.ResourceID()].CRD = &snapshot.CRD{}
	future := lifecycle.Project(now, 37)
	if diff := cmp.Diff(now.Resources[custom.ResourceID()], future.Resources[custom.ResourceID()]) +
		cmp.Diff(now.Groups[custom.Group], future.Groups[custom.Group]); diff != "" {
		t.Error(diff)
	}
}

func TestProjectToTheSameReleaseChangesNothing(t *testing.T) {
	// Even a version that the table thinks is gone.
	now := surfaceOf(25, api("batch", "v1beta1", "cronjobs"))
	if diff := cmp.Diff(now, lifecycle.Project(now, 25)); diff != "" {
		t.Error(diff)
	}
}

func TestProjectionsServeOnlyWhatTheTargetCanAndLeaveTodayAlone(t *testing.T) {
	for from := snapshot.Minor(16); from <= lifecycle.Newest; from++ {
		now := lifecycle.SurfaceAt(from)
		for to := snapshot.Minor(16); to <= lifecycle.Newest; to++ {
			future, possible := lifecycle.Project(now, to), lifecycle.SurfaceAt(to)
			groups := map[string][]string{}
			for entry := range lifecycle.All() {
				want := possible.Serves(entry.API) && (entry.ByDefault || now.Serves(entry.API))
				if future.Serves(entry.API) != want {
					t.Fatalf("%s to %s: %s served is not %v", from, to, entry.API, want)
				}
				if want && !slices.Contains(groups[entry.Group], entry.Version) {
					groups[entry.Group] = append(groups[entry.Group], entry.Version)
					slices.SortFunc(groups[entry.Group], snapshot.CompareVersions)
				}
			}
			if !maps.EqualFunc(groups, future.Groups,
				func(want []string, g snapshot.Group) bool { return slices.Equal(want, g.Versions) }) {
				t.Fatalf("%s to %s: groups are %v, want %v", from, to, future.Groups, groups)
			}
		}
		if diff := cmp.Diff(lifecycle.SurfaceAt(from), now); diff != "" {
			t.Fatalf("the surface of %s was changed:\n%s", from, diff)
		}
	}
}

package app

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"recorder/snapshot"
	"recorder/snapshot/catalog"
)

func withWidgets(version string, crd snapshot.CRD) snapshot.Surface {
	surface := snapshot.NewSurface()
	surface.Install(&snapshot.Resource{
		ResourceID: snapshot.ParseResourceID("widgets.example.com"), CRD: &crd, Versions: []snapshot.Version{{Name: version, Served: true}},
	})
	return surface
}

func TestADiffNamesAnOperatorsRelease(t *testing.T) {
	known := func(release string) snapshot.Surface {
		target, err := catalog.ParseTarget("flux=" + release)
		if err != nil {
			t.Fatal(err)
		}
		surface := snapshot.NewSurface()
		target.Install(surface)
		return surface
	}
	helm := []snapshot.HelmRelease{{
		Namespace: "ops", Name: "op", Chart: "widget", ChartVersion: "2.0.0",
		CRDsFolder: []string{"widgets.example.com"},
	}}
	plain, labelled := withWidgets("v1beta1", snapshot.CRD{}), withWidgets("v1", snapshot.CRD{Release: "v1.0"})
	for name, test := range map[string]struct {
		from, to snapshot.Surface
		helm     []snapshot.HelmRelease
		want     []OperatorChange
	}{
		"by a label": {labelled, withWidgets("v1", snapshot.CRD{Release: "v1.1"}), nil,
			[]OperatorChange{{"example.com", "v1.0", "v1.1"}}},
		"by Helm":       {plain, withWidgets("v1", snapshot.CRD{}), helm, []OperatorChange{{"Helm release ops/op", "", "widget 2.0.0"}}},
		"nothing says":  {plain, withWidgets("v1", snapshot.CRD{}), nil, nil},
		"no CRD change": {plain, plain, helm, nil},
	} {
		if delta := cmp.Diff(test.want, operatorChanges(test.from, test.to, test.helm)); delta != "" {
			t.Errorf("%s (-want +got):\n%s", name, delta)
		}
	}
	if got := operatorChanges(known("2.2"), known("2.6"), nil); len(got) != 1 || got[0].Name != "flux" || got[0].From == got[0].To {
		t.Errorf("for a known operator, got %v", got)
	}
}

func TestADiffNamesDeletedCRDs(t *testing.T) {
	first := withWidgets("v1", snapshot.CRD{UID: "1"})
	for name, test := range map[string]struct {
		from, to snapshot.Surface
		want     []DeletedCRD
	}{
		"deleted":       {first, snapshot.NewSurface(), []DeletedCRD{{Name: "widgets.example.com"}}},
		"created again": {first, withWidgets("v1", snapshot.CRD{UID: "2"}), []DeletedCRD{{"widgets.example.com", true}}},
		"upgraded":      {first, withWidgets("v2", snapshot.CRD{UID: "1"}), nil},
		"from files":    {withWidgets("v1", snapshot.CRD{}), snapshot.NewSurface(), nil},
	} {
		if delta := cmp.Diff(test.want, walk{surfaces: []snapshot.Surface{test.from, test.to}}.deletedCRDs()); delta != "" {
			t.Errorf("%s (-want +got):\n%s", name, delta)
		}
	}
}

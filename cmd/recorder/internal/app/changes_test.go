package app

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"recorder/diff"
	"recorder/snapshot"
	"recorder/store"
)

func TestADiffKnowsAFollowerByItsCallsOnAPIsThatDidNotChange(t *testing.T) {
	h := pageHistory(t)
	crd := func(id snapshot.ResourceID, version string) *snapshot.Resource {
		return &snapshot.Resource{ResourceID: id, Versions: []snapshot.Version{{Name: version, Served: true}}, CRD: &snapshot.CRD{}}
	}
	calls := &snapshot.Tally{}
	list := func(user string, api snapshot.API) {
		calls.Of(snapshot.Build{User: user, UserAgent: user + "/1"}, api).Add(1, inMarch(7, 12), snapshot.List, snapshot.Answered)
	}
	list("backup", gadgetsAt("v1beta1"))
	list("exporter", gadgetsAt("v1beta1"))
	var others []*snapshot.Resource
	for i := range 12 {
		others = append(others, crd(snapshot.ParseResourceID(fmt.Sprintf("rock%ds.example.org", i)), "v1"))
		list("backup", others[i].At("v1"))
		list("unaffected", others[i].At("v1"))
	}
	for day, version := range []string{"v1beta1", "v1"} {
		surface := snapshot.NewSurface()
		surface.Install(append(others, crd(gadgetsAt("").ResourceID(), version))...)
		observation := snapshot.Observation{Cluster: snapshot.Cluster{UID: "1"}, Time: inMarch(6+3*day, 0), Surface: surface}
		if _, err := h.Append(t.Context(), observation); err != nil {
			t.Fatal(err)
		}
	}
	if err := store.Update(t.Context(), h.Path, func(w *store.Writer) error { return w.AddTally(calls, h.Now()) }); err != nil {
		t.Fatal(err)
	}

	changes, err := h.Diff(t.Context(), "2d", "")
	roles := map[string]diff.Role{}
	for _, change := range changes.Changes {
		for _, client := range change.Clients {
			roles[client.User] = client.Role
		}
	}
	if delta := cmp.Diff(map[string]diff.Role{"backup": diff.FollowsDiscovery, "exporter": ""}, roles); err != nil || delta != "" {
		t.Error(err, delta)
	}
}

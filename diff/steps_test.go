package diff_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"recorder/diff"
	"recorder/diff/schema"
	"recorder/snapshot"
)

// fieldSchemas gives the schema "n" the one field "fn".
type fieldSchemas struct{ loads atomic.Int64 }

func (s *fieldSchemas) Schema(digest snapshot.Digest) ([]byte, error) {
	s.loads.Add(1)
	return fmt.Appendf(nil, `{"type":"object","properties":{"f%s":{"type":"string"}}}`, digest), nil
}

func TestStepsAndReviewAgreeWithCompare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		surfaces, schemas := make([]snapshot.Surface, 4), &fieldSchemas{}
		for i := range surfaces {
			surfaces[i] = anySurface(t, "version")
			for _, resource := range surfaces[i].Sorted() {
				resource.CRD.KeepsUnknownFields = rapid.IntRange(0, 5).Draw(t, "unpruned") == 0
				for j := range resource.Versions {
					resource.Versions[j].Schema = rapid.SampledFrom([]snapshot.Digest{"", "1", "2", "33", "444"}).Draw(t, "schema")
				}
			}
		}
		steps, err := diff.Steps(surfaces, schemas, nil)
		if err != nil {
			t.Fatal(err)
		}
		for i, step := range steps {
			from, to := surfaces[i], surfaces[i+1]
			changes, hazards, err := diff.Review(from, to, schemas)
			var want []diff.Hazard
			for _, resource := range to.Sorted() {
				if slices.ContainsFunc(changes, func(c diff.Change) bool { return c.ResourceID() == resource.ResourceID }) {
					own, _ := diff.Hazards(resource, schemas)
					want = append(want, own...)
				}
			}
			if d := cmp.Diff(changes, step) + cmp.Diff(want, hazards); d != "" || err != nil {
				t.Fatalf("step %d: %v %s", i, err, d)
			}
			for _, change := range step {
				if change.Type != diff.Schema {
					continue
				}
				side := func(surface snapshot.Surface) (s schema.Schema) {
					resource := surface.Resources[change.ResourceID()]
					if digest := resource.Version(change.Version).Schema; digest != "" {
						s.JSON, _ = schemas.Schema(digest)
					}
					s.KeepsUnknownFields = resource.CRD.KeepsUnknownFields
					return s
				}
				if direct, _ := schema.Compare(side(from), side(to)); !slices.Equal(direct.Changes, change.Details) {
					t.Fatalf("step %d: got %v, want %v", i, change.Details, direct.Changes)
				}
			}
		}
	})
}

func TestStepsLoadEachWantedSchemaOnce(t *testing.T) {
	var surfaces []snapshot.Surface
	for revision := range 10 {
		revise := func(r *snapshot.Resource) {
			r.Versions[0].Schema, r.Versions[1].Schema = snapshot.Digest(fmt.Sprint(revision+1)), snapshot.Digest(fmt.Sprint(revision))
		}
		surfaces = append(surfaces,
			surfaceOf(with(crd("pots.a.io", "v1*", "v1beta1"), revise), with(crd("pans.a.io", "v1*", "v1beta1"), revise)))
	}
	var schemas fieldSchemas
	steps, err := diff.Steps(surfaces, &schemas, func(id snapshot.ResourceID) bool { return id.Name == "pots" })
	if changes := slices.Concat(steps...); err != nil || len(changes) != 2*9 || schemas.loads.Load() != 11 {
		t.Errorf("got %d changes from %d loads (%v), want 18 from 11", len(changes), schemas.loads.Load(), err)
	}
}

package files

import (
	"slices"
	"testing"
)

func TestEachDocumentKnowsItsChartFile(t *testing.T) {
	const object = "apiVersion: v1\nkind: Pod\n"
	const rendered = "---\n# Source: op/crds/a.yaml\n---\n" + object + "---\n" + object +
		"---\r\n# Source: op/charts/sub/templates/crds/b.yaml\r\n" + object + "---\n" + object
	got, _ := Parse([]byte(rendered), func(d *Document) (string, bool, error) {
		if d.ChartFile.InCRDs() {
			return d.ChartFile.Chart() + " crds", true, nil
		}
		return d.ChartFile.Chart(), true, nil
	})
	if want := []string{"op crds", "op crds", "op", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

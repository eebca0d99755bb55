package manifests_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"

	"recorder/snapshot"
	"recorder/snapshot/files"
	"recorder/snapshot/usage/manifests"
)

type object = map[string]any

// crdList returns three CRDs in a list, each with a description of that many bytes.
func crdList(kind string, itemsHaveKind bool, padding int) object {
	var items []object
	for _, plural := range []string{"as", "bs", "cs"} {
		schema := object{"openAPIV3Schema": object{"type": "object", "description": strings.Repeat("x", padding)}}
		item := object{"metadata": object{"name": plural + ".example.com"}, "spec": object{
			"group": "example.com", "scope": "Cluster", "names": object{"plural": plural, "kind": strings.ToUpper(plural)},
			"versions": []object{{"name": "v2", "served": true, "storage": true, "schema": schema}},
		}}
		if itemsHaveKind {
			item["apiVersion"], item["kind"] = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
		}
		items = append(items, item)
	}
	if kind == "List" {
		return object{"apiVersion": "v1", "kind": kind, "items": items}
	}
	return object{"apiVersion": "apiextensions.k8s.io/v1", "kind": kind, "items": items}
}

func TestItemsOfEveryListKeepTheirBodies(t *testing.T) {
	forms := []struct {
		kind          string
		itemsHaveKind bool
	}{{"List", true}, {"CustomResourceDefinitionList", true}, {"CustomResourceDefinitionList", false}}
	for syntax, marshal := range map[string]func(any) ([]byte, error){"YAML": yaml.Marshal, "JSON": json.Marshal} {
		for _, form := range forms {
			for _, padding := range []int{1, 100 << 10} {
				t.Run(fmt.Sprint(syntax, form, padding), func(t *testing.T) {
					text, err := marshal(crdList(form.kind, form.itemsHaveKind, padding))
					if err != nil {
						t.Fatal(err)
					}
					var bodies atomic.Int32
					visit := func(d *files.Document, _ *snapshot.Manifest) error {
						if body := d.Object(); body["spec"] != nil && body["kind"] == "CustomResourceDefinition" {
							bodies.Add(1)
						}
						return nil
					}
					got, err := manifests.Read(t.Context(), []string{"-"},
						manifests.Options{Stdin: strings.NewReader(string(text)), Visit: visit})
					if err != nil || len(got.Problems) > 0 || len(got.CRDs) != 3 || bodies.Load() != 3 || got.CRDs[2].Storage() != "v2" {
						t.Errorf("got %d CRDs and %d bodies; %v, %v", len(got.CRDs), bodies.Load(), got.Problems, err)
					}
				})
			}
		}
	}
}

func TestFaultyListIsAProblemAtAnySize(t *testing.T) {
	for _, padding := range []int{1, 300 << 10} {
		items := "items:\n" + entry("metadata: {name: a}\nfiller: "+strings.Repeat("x", padding))
		list := "apiVersion: batch/v1beta1\nkind: CronJobList\n" + items
		for want, text := range map[string]string{
			"a second apiVersion": list + list,
			"no apiVersion":       "kind: CronJobList\n" + items,
			"no kind":             "apiVersion: v1\n" + items,
		} {
			if got := readText(t, text).Problems; len(got) != 1 || !strings.Contains(got[0].Reason, want) {
				t.Errorf("with %d bytes: got %v, want %s", padding, got, want)
			}
		}
	}
}

package files

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

const route = `# a comment
---
apiVersion: example.com/v1
kind: Route
metadata:
  name: shop
  ownerReferences:
  - {apiVersion: apps/v1, kind: Deployment, name: shop}
spec:
  a: {b: 1}
  a.b: {c: 2}
  rules:
  - host: one
  - host: two
    on: yes
    target:
      kind: Job
      apiVersion: batch/v1beta1
  pattern: {apiVersion: "*", kind: Pod}
  schema: {apiVersion: {type: string}, kind: {type: string}}
  values: [1, 1.0, 1.5, 1e3, 0x10, 010, -0, 9007199254740993, 18446744073709551615, 1e30, ~, "1", 2024-01-02, !!binary aGk=, 1_000, [], {}]
`

// inspect returns what look finds in the one document of a text.
func inspect[T any](t *testing.T, text string, look func(*Document) T) T {
	t.Helper()
	found, problems := Parse([]byte(text), func(d *Document) (T, bool, error) { return look(d), true, nil })
	if len(found) != 1 || len(problems) > 0 {
		t.Fatal(found, problems)
	}
	return found[0]
}

func TestObjectIsWhatAServerReadsFromKubectl(t *testing.T) {
	sent := asKubectlSends(t, route)
	var want map[string]any
	if err := kjson.Unmarshal([]byte(sent), &want); err != nil {
		t.Fatal(err)
	}
	untyped := edit(t, sent, `"apiVersion":"example.com/v1","kind":"Route",`, "")
	for _, text := range []string{route, sent, `{"apiVersion":"example.com/v1","kind":"RouteList","items":[` + untyped + `]}`} {
		if diff := cmp.Diff(want, inspect(t, text, (*Document).Object)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestLineOfAFieldOrOfTheNearestAroundIt(t *testing.T) {
	for path, want := range map[string]int{
		"": 3, "status": 3, "spec": 9, "spec.absent": 9, "spec.a.b": 11, "spec.a.b.c": 11, "spec[a.b].c": 11, "spec.a.z": 10,
		"spec.rules[1]": 14, "spec.rules[1].true": 15, "spec.rules[1].target.kind": 17, "spec.rules[2].host": 12, "spec.rule": 9,
	} {
		if got := inspect(t, route, func(d *Document) int { return d.LineOf(path) }); got != want {
			t.Errorf("%q is at line %d, not %d", path, want, got)
		}
	}
}

func TestReferencesAreThePairsBelowTheTop(t *testing.T) {
	var got []string
	for _, r := range inspect(t, route, (*Document).References) {
		got = append(got, fmt.Sprint(r.Line, " ", r.Path, " ", r.APIVersion, " ", r.Kind))
	}
	want := []string{"8 metadata.ownerReferences[0] apps/v1 Deployment", "18 spec.rules[1].target batch/v1beta1 Job"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLaterSeesTheSameDocumentAfterAllOthers(t *testing.T) {
	const list = "apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a}\n- {kind: Pod, metadata: {name: x}}\n- metadata: {name: b}\n"
	var order []string
	options := Options{Stdin: strings.NewReader(list + route)}
	found, err := Read(t.Context(), []string{Stdin}, options, func(d *Document) (string, bool, error) {
		order = append(order, d.Name().Name)
		if d.Name().Name == "b" {
			d.Later(func(d *Document) error {
				order = append(order, "again "+d.Name().Name)
				return fmt.Errorf("%s is refused", d.Kind)
			})
		}
		return d.Kind, true, nil
	})
	if got := strings.Join(order, ", "); err != nil || got != "a, b, shop, again b" {
		t.Error(got, err)
	}
	if len(found.Problems) != 2 || found.Problems[1].Error() != "<stdin>:6: Pod is refused" {
		t.Error(found.Problems)
	}
}

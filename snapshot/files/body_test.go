package files

import (
	"fmt"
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

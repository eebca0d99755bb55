package impact

import (
	"fmt"
	"strings"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"recorder/diff/schema"
	"recorder/diff/schema/server"
	"recorder/snapshot"
)

// The fields of a spec.
const (
	sizeAndZone = `size: {type: integer}, zone: {type: string}`
	sizeOnly    = `size: {type: integer}`
	smallSize   = `size: {type: integer, maximum: 1}, zone: {type: string}`
	defaultZone = `size: {type: integer}, zone: {type: string, default: north}`
)

// crd takes a conversion, and then each version with the fields of its spec. A name ends
// in * for the storage version, in + for one that was, and in - if it is not served.
func crd(t *testing.T, schemas snapshot.Schemas, definition ...string) *snapshot.Resource {
	resource := &snapshot.Resource{Kind: "Pot", CRD: &snapshot.CRD{Conversion: definition[0]}}
	resource.Group, resource.Name = "example.com", "pots"
	for i := 1; i < len(definition); i += 2 {
		marks := definition[i]
		text, err := yaml.YAMLToJSON([]byte("{type: object, properties: {spec: {type: object, properties: {" + definition[i+1] + "}}}}"))
		if err != nil {
			t.Fatal(err)
		}
		version := snapshot.Version{
			Name: strings.TrimRight(marks, "*+-"), Schema: snapshot.DigestOf(text),
			Served: !strings.Contains(marks, "-"), Storage: strings.Contains(marks, "*"),
		}
		if strings.ContainsAny(marks, "*+") {
			resource.CRD.StoredVersions = append(resource.CRD.StoredVersions, version.Name)
		}
		schemas[version.Schema], resource.Versions = text, append(resource.Versions, version)
	}
	return resource
}

func describe(outcome Outcome) string {
	var parts []string
	for _, loss := range outcome.Losses {
		when := []string{"reading", "storing", "writing", "if in"}[loss.When]
		parts = append(parts, fmt.Sprint(loss.Field, " lost ", when, " ", loss.Version))
	}
	for _, refusal := range outcome.Refusals {
		parts = append(parts, []string{"patch", "apply", "create"}[refusal.Request]+" refused at "+refusal.Version)
	}
	if outcome.Unknown != "" {
		parts = append(parts, "unknown")
	}
	return strings.Join(parts, ", ")
}

func TestAnObjectFollowsItsRoute(t *testing.T) {
	of := func(definition ...string) []string { return definition }
	for name, c := range map[string]struct {
		before, after []string
		// The object is {size: 2, zone: north} at each view, and written at v1.
		views, want string
	}{
		"an unchanged CRD needs no contents": {of("None", "v1*", sizeAndZone), of("None", "v1*", sizeAndZone), "", ""},
		"nor does a compatible change":       {of("None", "v1*", sizeOnly), of("None", "v1*", sizeAndZone), "", ""},
		"nor a new version off the route":    {of("None", "v1*", sizeAndZone), of("None", "v2", sizeOnly, "v1*", sizeAndZone), "", ""},
		"a dropped field is gone at once": {
			of("None", "v1*", sizeAndZone), of("None", "v1*", sizeOnly), "v1", ".spec.zone lost reading v1",
		},
		"the old default is no loss": {of("None", "v1*", defaultZone), of("None", "v1*", sizeOnly), "v1", ""},
		"a new storage version lacks a field": {
			of("None", "v1*", sizeAndZone), of("None", "v2*", sizeOnly, "v1", sizeAndZone), "v1", ".spec.zone lost storing v2",
		},
		"storage validates nothing": {of("None", "v1*", sizeAndZone), of("None", "v2*", smallSize, "v1", sizeAndZone), "v1", ""},
		"writers move on from a version that goes": {
			of("None", "v1*", sizeAndZone), of("None", "v2*", smallSize, "v1-", sizeAndZone), "v1", "create refused at v2",
		},
		"the written version drops a field": {
			of("None", "v2*", sizeAndZone, "v1", sizeAndZone), of("None", "v2*", sizeAndZone, "v1", sizeOnly),
			"v2", ".spec.zone lost writing v1",
		},
		"what a writer cannot see today is no new loss": {
			of("None", "v2*", sizeAndZone, "v1", sizeOnly), of("None", "v2*", smallSize, "v1", sizeOnly), "v2", "",
		},
		"an older storage version is emptied": {
			of("None", "v1*", sizeAndZone, "v1beta1+-", sizeAndZone), of("None", "v1*", sizeAndZone, "v1beta1-", sizeOnly),
			"v1", ".spec.zone lost if in v1beta1",
		},
		"only the new webhook knows a new storage version": {
			of("None", "v1*", sizeAndZone), of("Webhook", "v2*", sizeOnly, "v1", sizeAndZone), "v1", "unknown",
		},
		"today's webhook knows an old one": {
			of("Webhook", "v2", sizeOnly, "v1*", sizeAndZone), of("Webhook", "v2*", sizeOnly, "v1", sizeAndZone), "", "",
		},
		"a converted version is judged at its own view": {
			of("Webhook", "v2*", sizeAndZone, "v1", sizeAndZone), of("Webhook", "v2*", sizeAndZone, "v1", smallSize),
			"v2 v1", "create refused at v1",
		},
		"a webhook that goes leaves a renaming": {
			of("Webhook", "v2*", sizeAndZone, "v1", sizeOnly), of("None", "v2*", sizeAndZone, "v1", sizeOnly),
			"v2", ".spec.zone lost writing v1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			schemas, now, future := snapshot.Schemas{}, snapshot.NewSurface(), snapshot.NewSurface()
			now.Install(crd(t, schemas, c.before...))
			future.Install(crd(t, schemas, c.after...))
			routes, err := Routes(now, future, schemas)
			if err != nil {
				t.Fatal(err)
			}
			var views []string
			var outcome Outcome
			for _, route := range routes {
				views, outcome = route.Views(), follow(t, route)
			}
			if got := describe(outcome); got != c.want || strings.Join(views, " ") != c.views {
				t.Errorf("got %q at %s, want %q at %s", got, views, c.want, c.views)
			}
		})
	}
}

func follow(t *testing.T, route *Route) Outcome {
	judge, err := NewJudge(route, 34)
	if err != nil {
		t.Fatal(err)
	}
	var outcome Outcome
	for _, view := range route.Views() {
		var body server.Object
		const pot = `{"kind": "Pot", "metadata": {"name": "a"}, "spec": {"size": 2, "zone": "north"}}`
		if err := kjson.Unmarshal([]byte(pot), &body); err != nil {
			t.Fatal(err)
		}
		writes := []snapshot.Write{{APIVersion: snapshot.ParseGroupVersion("example.com/v1")}}
		outcome.Merge(judge.Object(t.Context(), view, body, writes))
	}
	return outcome
}

func TestAnObjectCountsForTheChangesThatTouchIt(t *testing.T) {
	const size, zone = "size: {type: integer}, ", "zone: {type: string}, "
	for after, want := range map[string]string{
		zone + `size: {type: integer, minimum: 1, maximum: 1}`:                     "maximum 1 added",
		zone + `size: {type: integer, minimum: 3, multipleOf: 2}`:                  "minimum 3 added",
		zone + `size: {type: string, maxLength: 9}`:                                "type integer -> string",
		size + `zone: {type: string, minLength: 9, maxLength: 9, pattern: ^n}`:     "minLength 9 added",
		size + `zone: {type: string, enum: [a], default: a, minLength: 1}`:         `now limited to "a"`,
		size + `zone: {type: string, format: ipv4, not: {enum: [a]}}`:              "format ipv4 added",
		size + `zone: {type: string, x-kubernetes-validations: [{rule: "false"}]}`: "rule added",
		size + `door: {type: string, default: a}`:                                  `field removed, field added with default "a"`,
	} {
		schemas := snapshot.Schemas{}
		route, err := NewRoute(crd(t, schemas, "None", "v1*", sizeAndZone), crd(t, schemas, "None", "v1*", after), schemas)
		if err != nil {
			t.Fatal(err)
		}
		result, err := schema.Compare(
			schema.Schema{JSON: schemas[route.Before.Versions[0].Schema]}, schema.Schema{JSON: schemas[route.After.Versions[0].Schema]})
		if err != nil {
			t.Fatal(err)
		}
		var touching []string
		contents := Contents{Affected: []*Affected{{Outcome: follow(t, route)}}}
		for i, count := range contents.Count(result.Changes) {
			if detail, _, _ := strings.Cut(result.Changes[i].Detail, ";"); count == 1 {
				touching = append(touching, detail)
			}
		}
		if got := strings.Join(touching, ", "); got != want {
			t.Errorf("%s: got %s, want %s", after, got, want)
		}
	}
}

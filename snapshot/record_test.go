package snapshot_test

import (
	"slices"
	"testing"
	"time"

	"recorder/snapshot"
)

func TestRecordsAfterANewerScan(t *testing.T) {
	part := func(name, problem string, found ...string) snapshot.Part {
		part := snapshot.Part{Name: name, Problem: problem}
		for _, name := range found {
			part.Namespaces = append(part.Namespaces, snapshot.Namespace{Name: name})
		}
		return part
	}
	scan := func(source snapshot.Source, parts ...snapshot.Part) snapshot.Records {
		return snapshot.Records{{Coverage: snapshot.Coverage{Source: source, To: time.Unix(1, 0)}, Parts: parts}}
	}
	first := scan("a", part("x", "", "old"))
	for _, test := range []struct {
		name  string
		scans []snapshot.Records
		want  []string
	}{
		{"a part that was read replaces its facts", []snapshot.Records{first, scan("a", part("x", "", "new"))}, []string{"new"}},
		{"a part that is gone takes them along", []snapshot.Records{first, scan("a")}, nil},
		{"a part that fails keeps them", []snapshot.Records{first, scan("a", part("x", "down"))}, []string{"old"}},
		{"and again", []snapshot.Records{first, scan("a", part("x", "down")), scan("a", part("x", "down"))}, []string{"old"}},
		{"a source that is not read keeps them", []snapshot.Records{first, scan("b", part("x", "", "new"))}, []string{"old", "new"}},
		{
			"a part that never worked shows as much as was read",
			[]snapshot.Records{scan("a", part("x", "down")), scan("a", part("x", "down", "some"))}, []string{"some"},
		},
	} {
		var records snapshot.Records
		for _, newer := range test.scans {
			records = records.With(newer)
		}
		var got []string
		for _, namespace := range snapshot.NewScan(records).Namespaces {
			got = append(got, namespace.Name)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

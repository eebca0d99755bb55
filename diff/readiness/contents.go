package readiness

import (
	"cmp"
	"fmt"
	"slices"

	"recorder/diff/schema/impact"
	"recorder/diff/schema/server"
	"recorder/snapshot"
)

// NeedsContents reports whether a resource may have objects that the question is about.
// A scan that is too old to go by makes the verdict incomplete by itself.
func (in *Input) NeedsContents(resource *snapshot.Resource) bool {
	if len(in.Policy.Namespaces) > 0 && !resource.Namespaced {
		return false
	}
	state := coverageOf(in.Coverage, snapshot.SourceObjects).State
	if state == snapshot.Stale || state == snapshot.Skipped {
		return true
	}
	return !slices.ContainsFunc(in.Evidence.Scan.Lists, func(list snapshot.ObjectList) bool {
		return list.ResourceID == resource.ResourceID && list.Problem == "" && list.Count == 0
	})
}

// contentsIndex is what is known of the objects of each CRD that has a breaking change on their route.
// A resource whose objects were not read has nil.
type contentsIndex map[snapshot.ResourceID]*impact.Contents

func newContentsIndex(input *Input, future snapshot.Surface) (contentsIndex, error) {
	routes, err := impact.Routes(*cmp.Or(input.Trial.Origin, &input.Now), future, input.Schemas)
	contents := contentsIndex{}
	for _, route := range routes {
		id := route.After.ResourceID
		contents[id] = input.Trial.Contents[id]
		if contents[id] == nil && !input.NeedsContents(route.Before) {
			contents[id] = &impact.Contents{}
		}
	}
	return contents, err
}

// affected yields each object that a new CRD touches, with its resource.
func (c contentsIndex) affected(yield func(snapshot.ResourceID, *impact.Affected) bool) {
	for id, contents := range c {
		if contents == nil {
			continue
		}
		for _, object := range contents.Affected {
			if !yield(id, object) {
				return
			}
		}
	}
}

// count is for sizing a list of findings, which would leave several times its size behind as it grew.
func (c contentsIndex) count(counts func(*impact.Affected) bool) int {
	total := 0
	for _, object := range c.affected {
		if counts(object) {
			total++
		}
	}
	return total
}

// coverage is empty where no contents are needed.
func (c contentsIndex) coverage(skipped bool) []snapshot.Coverage {
	if len(c) == 0 {
		return nil
	}
	coverage := snapshot.Coverage{Source: snapshot.SourceContents, State: snapshot.Complete}
	if skipped {
		coverage.State = snapshot.Skipped
		return []snapshot.Coverage{coverage}
	}
	objects, unasked, forbidden := 0, false, false
	for id, contents := range c {
		if contents == nil {
			unasked, coverage.Unread = true, append(coverage.Unread, id.String()+": not read")
			continue
		}
		objects, forbidden = objects+contents.Objects, forbidden || contents.Forbidden
		for _, reason := range contents.Unread {
			coverage.Unread = append(coverage.Unread, id.String()+": "+reason)
		}
	}
	for id, object := range c.affected {
		if violation, found := cutShort(object.Refusals); found {
			coverage.Unread = append(coverage.Unread, fmt.Sprintf("%s %s: %s", id, object.ObjectName, violation))
		}
	}
	slices.Sort(coverage.Unread)
	coverage.Detail = snapshot.Count(objects, "object") + " of " + snapshot.Count(len(c), "CRD") + " with a breaking change"
	switch {
	case unasked:
		coverage.State, coverage.Remedy = snapshot.Missing, ReadContents
		coverage.Detail = "a breaking change of a CRD can be judged only on its objects' contents, which are never recorded"
	case forbidden:
		coverage.State, coverage.Remedy = snapshot.Forbidden, snapshot.GrantRights
	case len(coverage.Unread) > 0:
		coverage.State, coverage.Remedy = snapshot.Partial, TryContents
	}
	return []snapshot.Coverage{coverage}
}

func cutShort(refusals []impact.Refusal) (server.Violation, bool) {
	for _, refusal := range refusals {
		for _, violation := range refusal.Violations {
			if violation.CutShort {
				return violation, true
			}
		}
	}
	return server.Violation{}, false
}

// contentsFinding starts a finding on an object, at the version whose schema is the cause.
func contentsFinding(rule Rule, id snapshot.ResourceID, version string, object *impact.Affected) Finding {
	f := Finding{Rule: rule, Severity: Blocker, API: id.At(version).GroupVersion().String(), Resource: id.Name}
	f.about(liveObject{&object.Object, id})
	return f
}

// texts keeps one copy of each text, for the thousands of findings that one cause can have.
type texts map[string]string

func (t texts) shareIn(f *Finding) {
	share := func(text *string) {
		if _, known := t[*text]; !known {
			t[*text] = *text
		}
		*text = t[*text]
	}
	share(&f.API)
	share(&f.Message)
	for i := range f.Evidence {
		share(&f.Evidence[i].Detail)
	}
	for i := range f.Steps {
		share(&f.Steps[i].Do)
	}
}

// whereToEdit names the place in which a change to an object lasts.
func whereToEdit(managedBy snapshot.ManagedBy) string {
	switch managedBy.Deployer {
	case "":
		return "the object and in the manifest or program that writes it"
	case snapshot.Helm, snapshot.FluxHelmRelease:
		return "the chart or values of " + managedBy.String()
	}
	return "the source of " + managedBy.String()
}

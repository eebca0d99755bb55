package readiness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// A client's calls on an object that it wrote belong to that object: they are evidence
// in the finding on the object or its release, and are superseded with it.

// callsOn identifies the calls on one object at one version.
type callsOn struct {
	api snapshot.API
	snapshot.ObjectName
}

// keepOwn hands calls over to the objects that they belong to, and returns the builds with calls left.
func (a *assessment) keepOwn(client *diff.Client, builds []snapshot.BuildCalls) []snapshot.BuildCalls {
	var own []snapshot.BuildCalls
	for _, calls := range builds {
		counts := ^snapshot.Verbs(0)
		if client.ReadsAsOffered(calls.API) {
			counts &^= snapshot.Reads
		}
		if calls.Verbs&counts == 0 {
			continue
		}
		rest := calls.Verbs&counts&snapshot.OnCollections != 0 || calls.MoreTouched || len(calls.Touched) == 0
		for _, touch := range calls.Touched {
			if touch.Verbs&counts != 0 && !touch.Last.Before(a.Evidence.Window.From) && !a.handOver(client, calls.API, touch) {
				rest = true
			}
		}
		if rest {
			own = append(own, calls)
		}
	}
	return own
}

// handOver reports whether the calls on one object belong to it.
func (a *assessment) handOver(client *diff.Client, api snapshot.API, touch snapshot.Touch) bool {
	object, exists := a.findObject(api.ResourceID(), touch.ObjectName)
	wrote := touch.Verbs&snapshot.Writes != 0 || exists && slices.ContainsFunc(object.Writes, func(write snapshot.Write) bool {
		return diff.SameProgram(write.Manager, client.Agent)
	})
	switch {
	case isHelm(client.Agent) && a.objects.releases[objectKey{api.Resource, touch.ObjectName}] != nil:
	case !exists || !wrote:
		return false
	case a.successor(object.resource) != nil && !a.isStillWritten(object, api.GroupVersion()):
		return a.isOutdated(client, object, api, touch.Last)
	}
	key := callsOn{api, touch.ObjectName}
	detail := fmt.Sprintf("%s by %s (%s)", strings.Join(touch.Verbs.Names(), ", "), client.User, client.Agent)
	a.calls[key] = append(a.calls[key], Fact{snapshot.SourceAudit, detail, touch.Last})
	return true
}

func (a *assessment) isStillWritten(object placed, gv snapshot.GroupVersion) bool {
	return object.LastApplied == gv || slices.ContainsFunc(object.Writes, func(write snapshot.Write) bool {
		return write.APIVersion == gv && a.isNewest(object, write)
	})
}

// isOutdated reports whether a call on an object that shows no trace of its version was
// followed by a write at a served one. If not, the client is making writes that change nothing.
func (a *assessment) isOutdated(client *diff.Client, object placed, api snapshot.API, called time.Time) bool {
	for _, write := range object.Writes {
		if a.succeeds(object.at(write.APIVersion), api) && !write.Time.Before(called.Truncate(time.Second)) {
			return true
		}
	}
	// Applying the same fields at a new version does not move the entry's time.
	for _, other := range a.clients {
		if other.Agent == client.Agent && slices.ContainsFunc(other.Calls, func(calls snapshot.BuildCalls) bool {
			return a.succeeds(calls.API, api) && calls.Verbs&snapshot.Writes != 0 && calls.To.After(called)
		}) {
			return true
		}
	}
	return false
}

package readiness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// A client's calls on an object that it wrote belong to that object: they are evidence in the
// finding on the object or its release. Once that finding is gone they are the client's again,
// unless the same client has since written the object at the successor.

// share is what becomes of one build's calls on an API.
type share struct {
	// left are the verbs of the calls that stay the client's.
	left   snapshot.Verbs
	handed []objectCall
	// setAside is why some calls count for nobody, if any do not.
	setAside string
}

// objectCall is calls that are evidence in the finding on an object or its release.
type objectCall struct {
	object snapshot.ObjectName
	Fact
}

// callOnObject is one build's calls on one object.
type callOnObject struct {
	client *diff.Client
	api    snapshot.API
	snapshot.Touch
}

const (
	byRewriting = "superseded: the same client has since written these objects at the successor"
	byRelease   = "superseded: the Helm release no longer holds these objects at this version"
	byCleanUp   = "it only deleted objects of a kind that has no successor, which is the fix"

	// longestUpgrade is how long after a revision's time Helm may still be calling for it.
	longestUpgrade = 10 * time.Minute
)

func (a attributor) shareOf(client *diff.Client, calls snapshot.BuildCalls, successor []snapshot.BuildCalls) share {
	s := share{left: calls.Verbs & snapshot.OnCollections}
	if calls.MoreTouched || len(calls.Touched) == 0 {
		s.left = calls.Verbs
	}
	stopped := len(calls.Touched) > 0 && len(successor) > 0 && a.rhythmOf(calls).Late()
	for _, touch := range calls.Touched {
		call := callOnObject{client, calls.API, touch}
		if touch.Last.Before(a.since) {
			continue
		}
		if a.belongsToFinding(call) {
			detail := fmt.Sprintf("%s by %s (%s)", strings.Join(touch.Verbs.Names(), ", "), client.User, client.Agent)
			s.handed = append(s.handed, objectCall{touch.ObjectName, Fact{snapshot.SourceAudit, detail, touch.Last}})
		} else if reason := a.settled(call, successor, stopped); reason != "" {
			s.setAside = reason
		} else {
			s.left |= touch.Verbs
		}
	}
	return s
}

// belongsToFinding reports whether the object or its release has a finding that the calls are part of.
// Calls handed to an exempt one would be lost.
func (a attributor) belongsToFinding(call callOnObject) bool {
	if release := a.releaseBehind(call); release != nil {
		return slices.ContainsFunc(release.Manifests, func(m snapshot.Manifest) bool {
			return m.Name == call.Name && a.apiOf(m.Type) == call.api
		})
	}
	object, exists := a.objects.find(call.api.ResourceID(), call.ObjectName)
	if !exists || !call.isByWriterOf(object) {
		return false
	}
	if a.successor(object.resource) == nil {
		return !a.isControlPlanes(object)
	}
	facts, exemption := a.writtenAs(object, call.api.GroupVersion())
	return len(facts) > 0 && exemption == ""
}

// releaseBehind is the release that holds the object, if the caller is Helm.
func (a attributor) releaseBehind(call callOnObject) *snapshot.HelmRelease {
	if !isHelm(call.client.Agent) {
		return nil
	}
	return a.objects.releases[objectKey{call.api.Resource, call.ObjectName}]
}

// isByWriterOf reports whether the caller writes the object, and does not merely read another's.
func (c callOnObject) isByWriterOf(object liveObject) bool {
	return c.Verbs&snapshot.Writes != 0 || slices.ContainsFunc(object.Writes, c.signed)
}

// signed reports whether an entry's manager can only be the caller's program.
func (c callOnObject) signed(write snapshot.Write) bool {
	return !diff.IsStockName(write.Manager) && diff.SameProgram(write.Manager, c.client.Agent)
}

// settled says why calls that no finding holds are a thing of the past, or is empty.
func (a attributor) settled(call callOnObject, successor []snapshot.BuildCalls, stopped bool) string {
	release := a.releaseBehind(call)
	object, exists := a.objects.find(call.api.ResourceID(), call.ObjectName)
	switch {
	case release != nil && call.Last.Before(release.Time.Add(longestUpgrade)):
		return byRelease
	case !exists && a.isCleanUp(call):
		return byCleanUp
	case exists && call.isByWriterOf(object) && a.isRewritten(call, object, successor, stopped):
		return byRewriting
	}
	return ""
}

// isCleanUp reports whether an object was deleted for good. That is the fix for a kind
// with no successor, and it can only be done at the version that goes.
func (a attributor) isCleanUp(call callOnObject) bool {
	if call.Verbs&snapshot.Delete == 0 || a.successor(call.api.ResourceID()) != nil {
		return false
	}
	if !isHelm(call.client.Agent) {
		return diff.IsGeneralTool(call.client.Agent) && call.Verbs&snapshot.Writes == snapshot.Delete
	}
	// An upgrade dropped it from a release, after which charts name their objects.
	return slices.ContainsFunc(a.releases, func(release snapshot.HelmRelease) bool {
		return release.Revision > 1 && call.Last.Before(release.Time.Add(longestUpgrade)) &&
			(call.Namespace == "" || call.Namespace == release.Namespace) && strings.Contains(call.Name, release.Name)
	})
}

// isRewritten reports whether the same client has since written the same object at the successor.
func (a attributor) isRewritten(call callOnObject, object liveObject, successor []snapshot.BuildCalls, stopped bool) bool {
	unnamed := false
	for _, calls := range successor {
		if !calls.LastWrite.After(call.Last) {
			continue
		}
		i, named := slices.BinarySearchFunc(calls.Touched, call.ObjectName, snapshot.Touch.Compare)
		if named && calls.Touched[i].Verbs&snapshot.Writes != 0 && calls.Touched[i].Last.After(call.Last) {
			return true
		}
		unnamed = unnamed || calls.MoreTouched || len(calls.Touched) == 0
	}
	// No names are kept of the calls on a built-in GA version, so the object must show which one was written.
	// One that was created with no fields has no entry left once its last-applied annotation is removed.
	if len(object.Writes) == 0 {
		return unnamed && stopped
	}
	return unnamed && slices.ContainsFunc(object.Writes, func(write snapshot.Write) bool {
		// Applying the same fields at a new version moves the entry's version and not its time.
		since := write.Applied || !write.Time.Before(call.Last.Truncate(time.Second))
		// A manager may have any name. One that does not identify the caller will do once the calls have stopped.
		plausible := stopped && (write.Applied || diff.SameProgram(write.Manager, call.client.Agent))
		return a.succeeds(object.at(write.APIVersion), call.api) && since && (call.signed(write) || plausible)
	})
}

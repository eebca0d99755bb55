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

// attribution says whose the calls on each version at risk are.
type attribution struct {
	// uses are the calls that stay with their clients.
	uses      []use
	onObjects map[callsOn][]Fact
}

// use is one client's calls on one API.
type use struct {
	client *diff.Client
	api    snapshot.API
	builds []snapshot.BuildCalls
	// exemption says why the calls will move without anyone's help, if they will.
	exemption string
}

// breaks reports whether the calls work while the version is served, and will not move by themselves.
func (u use) breaks() bool { return u.exemption == "" && !neverWorked(u.outcomes()) }

// callsOn identifies the calls on one object at one version.
type callsOn struct {
	api snapshot.API
	snapshot.ObjectName
}

// on describes the calls that belong to an object.
func (a attribution) on(api snapshot.API, name snapshot.ObjectName) []Fact {
	return slices.Clip(a.onObjects[callsOn{api, name}])
}

// attributor builds an attribution.
type attributor struct {
	*upgrade
	writers
	evidence *snapshot.Evidence
	// lastWrites is when each program last wrote each resource at a version that the target serves.
	lastWrites map[programOn]time.Time
	attribution
}

func attribute(clients []*diff.Client, evidence *snapshot.Evidence, up *upgrade, writers writers) attribution {
	a := attributor{upgrade: up, writers: writers, evidence: evidence, lastWrites: lastWrites(clients, up.Future)}
	a.onObjects = map[callsOn][]Fact{}
	for _, client := range clients {
		if client.Role == diff.Recorder || client.User == snapshot.UnnamedClients.User {
			continue
		}
		for api, builds := range client.ByAPI {
			standing := up.Standing(api)
			if standing.AtRisk() || standing == diff.Absent && diff.Sum(builds).Outcomes&snapshot.NotFound != 0 {
				a.add(use{client: client, api: api, builds: builds})
			}
		}
	}
	return a.attribution
}

func (a *attributor) add(u use) {
	total := diff.Sum(u.builds)
	switch {
	case u.client.Role == diff.ControlPlane:
		u.exemption = byControlPlane
	case a.chart.replacesUser(u.client.User):
		u.exemption = byChart
	case u.client.Follows(u.api, total.Verbs):
		u.exemption = "follows discovery: it reads most resources, each at the version offered first"
	case !neverWorked(total.Outcomes):
		u.builds = a.keepOwn(u.client, u.builds)
	}
	if len(u.builds) == 0 {
		return
	}
	if u.exemption == "" && migrated(a.upgrade, u.client, u.builds) {
		u.exemption = "appears migrated: a later build calls the successor, and this one has been silent since"
	}
	a.uses = append(a.uses, u)
}

// keepOwn hands calls over to the objects that they belong to, and returns the builds with calls left.
func (a *attributor) keepOwn(client *diff.Client, builds []snapshot.BuildCalls) []snapshot.BuildCalls {
	var own []snapshot.BuildCalls
	for _, calls := range builds {
		counts := ^snapshot.Verbs(0)
		if client.Follows(calls.API, snapshot.Reads) {
			counts &^= snapshot.Reads
		}
		if calls.Verbs&counts == 0 {
			continue
		}
		rest := calls.Verbs&counts&snapshot.OnCollections != 0 || calls.MoreTouched || len(calls.Touched) == 0
		for _, touch := range calls.Touched {
			if touch.Verbs&counts != 0 && !touch.Last.Before(a.evidence.Window.From) && !a.handOver(client, calls.API, touch) {
				rest = true
			}
		}
		if rest {
			own = append(own, calls)
		}
	}
	return own
}

// handOver reports whether the calls on one object are accounted for without their client:
// by a finding on the object or its release, or by what has happened since.
func (a *attributor) handOver(client *diff.Client, api snapshot.API, touch snapshot.Touch) bool {
	object, exists := a.objects.find(api.ResourceID(), touch.ObjectName)
	wrote := touch.Verbs&snapshot.Writes != 0 || exists && slices.ContainsFunc(object.Writes, func(write snapshot.Write) bool {
		return diff.SameProgram(write.Manager, client.Agent)
	})
	switch {
	case isHelm(client.Agent) && a.objects.releases[objectKey{api.Resource, touch.ObjectName}] != nil:
	case !exists:
		return a.isCleanUp(client, api, touch)
	case !wrote:
		return false
	case !a.answersFor(object, api.GroupVersion()):
		return a.isOutdated(client, object, api, touch)
	}
	key := callsOn{api, touch.ObjectName}
	detail := fmt.Sprintf("%s by %s (%s)", strings.Join(touch.Verbs.Names(), ", "), client.User, client.Agent)
	a.onObjects[key] = append(a.onObjects[key], Fact{snapshot.SourceAudit, detail, touch.Last})
	return true
}

// isCleanUp reports whether an object was deleted for good. That is the fix for a kind
// with no successor, and it can only be done at the version that goes.
func (a *attributor) isCleanUp(client *diff.Client, api snapshot.API, touch snapshot.Touch) bool {
	if touch.Verbs&snapshot.Delete == 0 || a.successor(api.ResourceID()) != nil {
		return false
	}
	if !isHelm(client.Agent) {
		return isGeneralTool(client.Agent) && touch.Verbs&snapshot.Writes == snapshot.Delete
	}
	// An upgrade dropped it from a release, after which charts name their objects.
	const longestUpgrade = 10 * time.Minute
	return slices.ContainsFunc(a.evidence.Scan.Releases, func(release snapshot.HelmRelease) bool {
		return release.Revision > 1 && touch.Last.Before(release.Time.Add(longestUpgrade)) &&
			(touch.Namespace == "" || touch.Namespace == release.Namespace) && strings.Contains(touch.Name, release.Name)
	})
}

// answersFor reports whether the object has a finding for the version that is not exempt.
// Calls handed to an exempt one would be lost.
func (a *attributor) answersFor(object liveObject, gv snapshot.GroupVersion) bool {
	if a.successor(object.resource) == nil {
		return !object.belongsToControlPlane()
	}
	facts, exemption := a.writtenAs(object, gv)
	return len(facts) > 0 && exemption == ""
}

// isOutdated reports whether calls that left no mark on an object were followed by the same
// program's write at a served version. If not, the client is making calls that change nothing.
func (a *attributor) isOutdated(client *diff.Client, object liveObject, api snapshot.API, touch snapshot.Touch) bool {
	for _, write := range object.Writes {
		later := !write.Time.Before(touch.Last.Truncate(time.Second))
		if later && diff.SameProgram(write.Manager, client.Agent) && a.succeeds(object.at(write.APIVersion), api) {
			return true
		}
	}
	// A manager may have any name, and applying the same fields at a new version does not move its entry's time.
	successor := a.successor(api.ResourceID())
	return successor != nil && touch.Verbs&snapshot.Writes != 0 &&
		a.lastWrites[programOn{client.Agent, successor.ResourceID}].After(touch.Last)
}

// programOn identifies the calls of one program on one resource, under any user.
type programOn struct {
	agent    string
	resource snapshot.ResourceID
}

func lastWrites(clients []*diff.Client, future snapshot.Surface) map[programOn]time.Time {
	last := map[programOn]time.Time{}
	for _, client := range clients {
		for _, calls := range client.Calls {
			if calls.Verbs&snapshot.Writes == 0 || !future.Serves(calls.API) {
				continue
			}
			// By the day, or a read today would pass for a write.
			key := programOn{client.Agent, calls.API.ResourceID()}
			for _, day := range calls.Days {
				if day.Verbs&snapshot.Writes != 0 && !neverWorked(day.Outcomes) && day.To.After(last[key]) {
					last[key] = day.To
				}
			}
		}
	}
	return last
}

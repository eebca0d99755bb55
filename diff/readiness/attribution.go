package readiness

import (
	"slices"
	"time"

	"recorder/diff"
	"recorder/snapshot"
)

// attribution says whose the calls on each version at risk are, and which of them count.
type attribution struct {
	// uses are the calls that stay with their clients.
	uses      []use
	onObjects map[callsOn][]Fact
	offers    *diff.Offers
}

// use is one client's calls on one API.
type use struct {
	client *diff.Client
	api    snapshot.API
	builds []snapshot.BuildCalls
	// exemption says why the calls will not break, if that is shown, and doubt why they probably will not.
	exemption, doubt string
	// note is more evidence about calls that count.
	note string
	// clearsAfter is the further silence after which the client will have moved, if nothing else is lacking.
	clearsAfter time.Duration
}

// breaks reports whether the calls work while the version is served, and will not move by themselves.
func (u use) breaks() bool { return u.exemption == "" && u.doubt == "" && !neverWorked(u.outcomes()) }

// callsOn identifies the calls on one object at one version.
type callsOn struct {
	api snapshot.API
	snapshot.ObjectName
}

// on describes the calls that belong to an object.
func (a attribution) on(api snapshot.API, name snapshot.ObjectName) []Fact {
	return slices.Clip(a.onObjects[callsOn{api, name}])
}

const (
	byFollowing = "follows discovery: it reads most resources, at the versions that are offered"
	byMoving    = "has moved: it has since succeeded at the successor, and is overdue at this version"

	mayFollow = "Probably follows discovery: it read what was offered at the time. A script that names this version will get 404."
	mayMove   = "Probably moved: a later build has succeeded at the successor, but these calls are too few to show that they have stopped."
)

// attributor holds what attribution reads.
type attributor struct {
	*upgrade
	writers
	watch
	target   Target
	releases []snapshot.HelmRelease
}

func (a attributor) attribute(clients []*diff.Client, offers *diff.Offers) attribution {
	result := attribution{onObjects: map[callsOn][]Fact{}, offers: offers}
	for _, client := range clients {
		if client.Role == diff.Recorder || client.User == snapshot.UnnamedClients.User {
			continue
		}
		for api, builds := range client.ByAPI {
			standing := a.Standing(api)
			if !standing.AtRisk() && (standing != diff.Absent || diff.Sum(builds).Outcomes&snapshot.NotFound == 0) {
				continue
			}
			u, handed := a.judge(use{client: client, api: api, builds: builds})
			if len(u.builds) > 0 {
				result.uses = append(result.uses, u)
			}
			for _, call := range handed {
				key := callsOn{api, call.object}
				result.onObjects[key] = append(result.onObjects[key], call.Fact)
			}
		}
	}
	return result
}

// judge narrows a use to the builds that matter most, and hands over the calls that belong to objects.
func (a attributor) judge(u use) (use, []objectCall) {
	switch behind := u.client.LeftBehind(u.builds); {
	case len(behind) > 0:
		u.builds, u.note = behind, "it is older than the API server, so it is not upgraded with it"
	case a.isUpgradedWithServer(u):
		u.exemption = byControlPlane
		return u, nil
	case a.chart.replacesUser(u.client.User):
		u.exemption = byChart
		return u, nil
	case a.chart.mayReplaceUser(u.client.User):
		u.note = "the chart has an account of this name, and so have several namespaces; if this is the chart's, name its namespace there"
	}

	successor := atSuccessor(a.upgrade, u.client, u.api)
	worked := !neverWorked(u.outcomes())
	var handed []objectCall
	var pinned, doubtful, exempt []snapshot.BuildCalls
	var exemption string
	for _, calls := range u.builds {
		own := share{left: calls.Verbs}
		if worked {
			own = a.shareOf(u.client, calls, successor)
		}
		handed = append(handed, own.handed...)
		following := diff.Pinned
		if own.left&^snapshot.Reads == 0 {
			following = u.client.Following(calls)
		}
		switch {
		case own.left == 0 && own.setAside == "":
		case own.left == 0:
			exempt, exemption = append(exempt, calls), own.setAside
		case following == diff.Follows:
			exempt, exemption = append(exempt, calls), byFollowing
		case following == diff.MayFollow:
			doubtful = append(doubtful, calls)
		default:
			pinned = append(pinned, calls)
		}
	}

	switch {
	case len(pinned) > 0:
		u.builds = pinned
		u = a.withMove(u, successor)
		if u.exemption != "" && len(doubtful) > 0 {
			u.builds, u.exemption, u.doubt = doubtful, "", mayFollow
		}
	case len(doubtful) > 0:
		u.builds, u.doubt = doubtful, mayFollow
	default:
		u.builds, u.exemption = exempt, exemption
	}
	return u, handed
}

func (a attributor) withMove(u use, successor []snapshot.BuildCalls) use {
	switch move, wait := a.moveOf(u, successor); move {
	case moved:
		u.exemption = byMoving
	case probablyMoved:
		u.doubt = mayMove
	case notMoved:
		u.clearsAfter = wait
	}
	return u
}

// isUpgradedWithServer reports whether a use is the control plane's. New CRDs upgrade no control plane:
// Kubernetes' own components find custom resources through discovery, but a provider's controller is built against them.
func (a attributor) isUpgradedWithServer(u use) bool {
	newCRD := slices.ContainsFunc(a.target.CRDs, func(crd *snapshot.Resource) bool { return crd.ResourceID == u.api.ResourceID() })
	return u.client.Role == diff.ControlPlane && (diff.IsComponent(u.client.Agent) || !newCRD)
}

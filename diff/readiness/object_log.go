package readiness

import (
	"recorder/diff"
	"recorder/snapshot"
)

// objectLog says who called on a live object at a version that is at risk. It puts users
// to field managers, whose names alone may identify nobody.
type objectLog struct {
	// complete is set if the audit log would show every caller.
	complete bool
	// authors wrote an object, and namesakes called an API on any object or none.
	authors   map[programOn]users
	namesakes map[programOn]users
	// appliedByProvider and writtenByOthers, who are not the control plane, hold objects at any version.
	appliedByProvider, writtenByOthers map[objectKey]bool
}

// programOn identifies the calls of one program on one API or object, under any user.
type programOn struct {
	program string
	api     snapshot.API
	object  snapshot.ObjectName
}

// users says whether the chart's accounts are among some users, and whether others are.
type users struct{ charts, others bool }

func (u users) with(isCharts bool) users { return users{u.charts || isCharts, u.others || !isCharts} }

func (u users) exist() bool { return u.charts || u.others }

func newObjectLog(clients []*diff.Client, objects objectIndex, up *upgrade, chart chart, audit snapshot.Coverage) objectLog {
	log := objectLog{
		complete: audit.State == snapshot.Complete,
		authors:  map[programOn]users{}, namesakes: map[programOn]users{},
		appliedByProvider: map[objectKey]bool{}, writtenByOthers: map[objectKey]bool{},
	}
	for _, client := range clients {
		for api, builds := range client.ByAPI {
			if up.Standing(api).AtRisk() && !neverWorked(diff.Sum(builds).Outcomes) {
				log.add(use{client: client, api: api, builds: builds}, objects, chart.replacesUser(client.User))
			}
		}
	}
	return log
}

func (l objectLog) add(u use, objects objectIndex, isCharts bool) {
	key := programOn{program: diff.Program(u.client.Agent), api: u.api}
	l.namesakes[key] = l.namesakes[key].with(isCharts)
	isProvider, isTool := diff.IsProvider(u.client.User), diff.IsGeneralTool(u.client.Agent)
	for _, calls := range u.builds {
		for _, touch := range calls.Touched {
			if _, exists := objects.find(u.api.ResourceID(), touch.ObjectName); !exists {
				continue
			}
			object, writes := objectKey{u.api.Resource, touch.ObjectName}, touch.Verbs&snapshot.Writes != 0
			if writes {
				key.object = touch.ObjectName
				l.authors[key] = l.authors[key].with(isCharts)
			}
			if writes && u.client.Role != diff.ControlPlane {
				l.writtenByOthers[object] = true
			}
			if isProvider && (writes || isTool) { // an apply that changes nothing only reads
				l.appliedByProvider[object] = true
			}
		}
	}
}

// authorsOf are the users that can have made a managedFields entry.
func (l objectLog) authorsOf(object liveObject, write snapshot.Write) users {
	return l.authors[programOn{diff.Program(write.Manager), object.at(write.APIVersion), object.ObjectName}]
}

// namesakesOf are the users that go by an entry's name and call its version.
func (l objectLog) namesakesOf(object liveObject, write snapshot.Write) users {
	return l.namesakes[programOn{program: diff.Program(write.Manager), api: object.at(write.APIVersion)}]
}

// isProviders reports whether a provider applies an object, and nobody but the control plane writes it.
func (l objectLog) isProviders(object liveObject) bool {
	return l.appliedByProvider[object.key()] && !l.writtenByOthers[object.key()]
}

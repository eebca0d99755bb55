package readiness

import (
	"recorder/diff"
	"recorder/snapshot"
)

// objectLog looks up who called on an object at a version that is at risk. It puts users
// to field managers, whose names alone may identify nobody.
type objectLog struct {
	// complete is set if the audit log would show every caller.
	complete  bool
	onObjects map[objectKey][]callOnObject
	byProgram map[programOn][]*diff.Client
	releases  []snapshot.HelmRelease
}

// programOn identifies the calls of one program on one API, under any user.
type programOn struct {
	program string
	api     snapshot.API
}

func newObjectLog(input *Input, clients []*diff.Client, up *upgrade) objectLog {
	log := objectLog{
		complete:  coverageOf(input.Coverage, snapshot.SourceAudit).State == snapshot.Complete,
		onObjects: map[objectKey][]callOnObject{},
		byProgram: map[programOn][]*diff.Client{},
		releases:  input.Evidence.Scan.Releases,
	}
	for _, client := range clients {
		for api, builds := range client.ByAPI {
			if !up.Standing(api).AtRisk() || neverWorked(diff.Sum(builds).Outcomes) {
				continue
			}
			program := programOn{diff.Program(client.Agent), api}
			log.byProgram[program] = append(log.byProgram[program], client)
			for _, calls := range builds {
				for _, touch := range calls.Touched {
					key := objectKey{api.Resource, touch.ObjectName}
					log.onObjects[key] = append(log.onObjects[key], callOnObject{client, api, touch})
				}
			}
		}
	}
	return log
}

// authors lists the clients that can have made a managedFields entry.
func (l objectLog) authors(object liveObject, write snapshot.Write) []*diff.Client {
	var clients []*diff.Client
	for _, call := range l.onObjects[object.key()] {
		if call.api == object.at(write.APIVersion) && call.Verbs&snapshot.Writes != 0 && diff.SameProgram(write.Manager, call.client.Agent) {
			clients = append(clients, call.client)
		}
	}
	return clients
}

// namesakes lists the clients that go by an entry's name and call its version, on any object.
func (l objectLog) namesakes(object liveObject, write snapshot.Write) []*diff.Client {
	return l.byProgram[programOn{diff.Program(write.Manager), object.at(write.APIVersion)}]
}

// isAppliedByProvider reports whether a provider writes or applies an object, and nobody but the control plane writes it.
// An apply that changes nothing only reads.
func (l objectLog) isAppliedByProvider(object liveObject) bool {
	applied := false
	for _, call := range l.onObjects[object.key()] {
		writes := call.Verbs&snapshot.Writes != 0
		if writes && call.client.Role != diff.ControlPlane {
			return false
		}
		applied = applied || diff.IsProvider(call.client.User) && (writes || diff.IsGeneralTool(call.client.Agent))
	}
	return applied
}

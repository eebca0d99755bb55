package audit

import (
	"time"

	"github.com/zeebo/xxh3"

	"recorder/snapshot"
)

// call is an event made ready to count. Its text points into the chunk.
type call struct {
	rowKey
	object  snapshot.ObjectName
	cluster string
	shape   shapes
	// logged is when the API server wrote the event. A watch that ends in a log may have begun days before it.
	received, logged time.Time
	id               snapshot.RequestID
	verb             snapshot.Verbs
	outcome          snapshot.Outcomes
	deprecated       bool
	// onObject is set if the call is on one object, and its name is as known as it will be.
	onObject bool
	// provesReads is set if a log that leaves reads out would not hold this call.
	provesReads bool
}

// rowKey is a build and an API as the log spells them, with the pod for the workload. It is zero for a path that names no resource.
type rowKey struct {
	build snapshot.Build
	api   snapshot.API
}

func newCall(e *event, received time.Time, from origin) call {
	c := call{received: received, logged: received, cluster: from.cluster, shape: from.shape}
	ref := &e.Object
	if ref.Resource == "" || ref.Version == "" {
		return c
	}
	c.build = snapshot.Build{User: bounded(e.User.Name), UserAgent: bounded(e.UserAgent), Workload: bounded(e.User.Extra.Pod[0])}
	c.api = snapshot.API{Group: bounded(ref.Group), Version: bounded(ref.Version), Resource: bounded(ref.Resource)}
	c.object = snapshot.ObjectName{Namespace: bounded(ref.Namespace), Name: bounded(ref.Name)}
	c.verb, c.outcome = snapshot.ParseVerb(e.Verb), snapshot.OutcomeOf(e.Status.Code)
	c.deprecated = e.Annotations.Deprecated == "true"
	c.onObject = c.verb&snapshot.OnCollections == 0 && (ref.Name != "" || c.verb == snapshot.Create && e.finished())

	// Logs of writes still hold watches (AKS) and the get that opens an exec (GKE).
	longRunning := e.longRunning(c.verb)
	c.provesReads = c.verb&snapshot.Reads != 0 && !longRunning && !from.writeLog
	if longRunning && e.finished() {
		if ended, valid := parseTime(e.Staged); valid && ended.After(received) {
			c.logged = ended
		}
	}

	// A client can choose its audit ID, so the time is part of the hash, in milliseconds
	// since some exports keep no more. GKE has no receive time that is sure to be the same
	// in both entries of a long-running request, so there the ID has to do.
	var millis int64
	if !longRunning {
		millis = received.UnixMilli()
	}
	c.id = snapshot.RequestID(xxh3.HashStringSeed(e.ID, uint64(millis)) >> 32)
	return c
}

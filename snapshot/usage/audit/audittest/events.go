// Package audittest makes audit logs for tests and benchmarks: the same seeded
// requests, in any shape that package audit reads.
package audittest

import (
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"net/http"
	"time"

	"recorder/snapshot"
)

// The stages of a request.
const (
	RequestReceived  = "RequestReceived"
	ResponseStarted  = "ResponseStarted"
	ResponseComplete = "ResponseComplete"
)

// Event is one stage of one request.
type Event struct {
	ID, Stage, Verb string
	Build           snapshot.Build
	// Pod is the one that the caller's token is bound to, if any.
	Pod string
	// API is empty for a request that names no resource.
	API         snapshot.API
	Object      snapshot.ObjectName
	Subresource string
	// Code is zero until there is an answer.
	Code       int
	Deprecated bool
	Received   time.Time
	// Cluster appears in the shapes that name one. Empty means "prod".
	Cluster string
	// Body is the request's object as JSON, for an event above the Metadata level.
	Body string
}

// Events yields every stage of some requests, spread evenly over a period.
func Events(seed uint64, period snapshot.Period, requests int) iter.Seq[Event] {
	return events(seed, period, func(done int) float64 { return float64(done) / float64(requests) })
}

// Generate writes a log of about size bytes, spread evenly over a period.
func Generate(w io.Writer, shape Shape, seed uint64, period snapshot.Period, size int64) error {
	out := newOutput(w)
	return out.write(shape, events(seed, period, func(int) float64 { return float64(out.size) / float64(size) }))
}

func events(seed uint64, period snapshot.Period, progress func(requests int) float64) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // the same seed must give the same log
		for done := 0; progress(done) < 1; done++ {
			elapsed := time.Duration(progress(done)*float64(period.To.Sub(period.From))) + time.Duration(random.IntN(1e6))
			for _, event := range stages(request(random, period.From.Add(elapsed)), random) {
				if !yield(event) {
					return
				}
			}
		}
	}
}

// stages turns a request's last event into all that the API server logs of it.
func stages(last Event, random *rand.Rand) []Event {
	first := last
	first.Stage, first.Code, first.Deprecated, first.Body = RequestReceived, 0, false, ""
	if last.Verb == "create" {
		first.Object.Name = "" // it is in the body, which has not been read yet
	}
	if last.Verb != "watch" {
		return []Event{first, last}
	}
	started := last
	started.Stage, started.Deprecated = ResponseStarted, false
	if stillOpen := random.IntN(10) == 0; stillOpen {
		return []Event{first, started}
	}
	return []Event{first, started, last}
}

func request(random *rand.Rand, received time.Time) Event {
	client := random.IntN(1 + random.IntN(400)) // a few clients make most of the calls
	api := apis[(client*5+random.IntN(4))%len(apis)]
	high, low := random.Uint64(), random.Uint64()
	event := Event{
		ID:    fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", high>>32, high>>16&0xffff, high&0xfff, low>>52, low&(1<<48-1)),
		Stage: ResponseComplete, Verb: verbs[random.IntN(len(verbs))], Code: codes[random.IntN(len(codes))],
		Build: build(client, random), Received: received.UTC().Truncate(time.Microsecond),
	}
	if random.IntN(5) == 0 {
		event.Verb = "get"
		return event
	}
	event.API, event.Deprecated = api.API, api.deprecated && event.Code == http.StatusOK
	if api.namespaced {
		event.Object.Namespace = fmt.Sprint("team-", client%20)
	}
	if event.Verb != "list" && event.Verb != "watch" {
		event.Object.Name = fmt.Sprint(names[random.IntN(len(names))], "-", random.IntN(8))
	}
	if event.Verb == "patch" && random.IntN(2) == 0 {
		event.Subresource = "status"
	}
	if event.Verb == "update" && random.IntN(4) == 0 {
		event.Body = decoy
	}
	return event
}

func build(client int, random *rand.Rand) snapshot.Build {
	const platform = " (linux/amd64) kubernetes/aef86a9"
	switch client {
	case 0:
		return snapshot.Build{User: "system:kube-controller-manager",
			UserAgent: "kube-controller-manager/v1.24.3" + platform + "/shared-informers"}
	case 1:
		return snapshot.Build{User: fmt.Sprint("system:node:worker-", random.IntN(50)), UserAgent: "kubelet/v1.24.3" + platform}
	case 2:
		return snapshot.Build{User: "運用チーム@example.com", UserAgent: "kubectl/v1.24.0" + platform}
	case 3:
		return snapshot.Build{User: `EXAMPLE\выпуск`, UserAgent: `نشر/2.0 "🚀" <a&b>`}
	}
	return snapshot.Build{
		User:      fmt.Sprintf("system:serviceaccount:team-%d:operator-%d", client%20, client),
		UserAgent: fmt.Sprintf("operator-%d/v0.%d.0%s", client%30, client%7, platform),
	}
}

// decoy is a body whose keys are those of an event, to catch a reader that mistakes them.
const decoy = `{"kind":"Widget","auditID":"decoy","verb":"delete","user":{"username":"decoy"},"items":[{"verb":"get"}],` +
	`"objectRef":{"resource":"decoys","apiVersion":"v9"},"annotations":{"k8s.io/deprecated":"true"},` +
	`"data":{"text":"\"}\n{\"userAgent\":\"decoy\",\\"},"spec":{"replicas":-1.5e3,"paused":false,"selector":null}}`

var (
	verbs = []string{"get", "get", "get", "list", "list", "watch", "watch", "create", "update", "update", "patch", "delete"}
	codes = []int{200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 404, 403, 409}
	names = []string{"web", "billing", "nightly-report", "system:構成"}
	apis  = []struct {
		snapshot.API
		namespaced, deprecated bool
	}{
		{snapshot.API{Version: "v1", Resource: "pods"}, true, false},
		{snapshot.API{Version: "v1", Resource: "configmaps"}, true, false},
		{snapshot.API{Version: "v1", Resource: "namespaces"}, false, false},
		{snapshot.API{Group: "batch", Version: "v1beta1", Resource: "cronjobs"}, true, true},
		{snapshot.API{Group: "apps", Version: "v1", Resource: "deployments"}, true, false},
		{snapshot.API{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}, true, false},
		{snapshot.API{Version: "v1", Resource: "componentstatuses"}, false, true},
		{snapshot.API{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterroles"}, false, false},
		{snapshot.API{Group: "flowcontrol.apiserver.k8s.io", Version: "v1beta2", Resource: "flowschemas"}, false, false},
		{snapshot.API{Version: "v1", Resource: "secrets"}, true, false},
		{snapshot.API{Group: "batch", Version: "v1", Resource: "cronjobs"}, true, false},
		{snapshot.API{Group: "example.com", Version: "v1alpha1", Resource: "widgets"}, true, false},
	}
)

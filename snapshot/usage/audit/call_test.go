package audit

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

// The log is part of what kube-apiserver wrote across an upgrade from 1.24 to 1.25.
func TestARealLog(t *testing.T) {
	text, err := os.ReadFile("testdata/upgrade.log")
	wantEqual(t, "error", nil, err)
	type row struct {
		Client, API string
		Requests    uint64
		Verbs       snapshot.Verbs
		Outcomes    snapshot.Outcomes
		Deprecated  bool
		Touched     []string
	}
	var got []row
	for _, calls := range ingest(t, string(text)).tally.Rows() {
		total := calls.Total(time.Time{})
		r := row{calls.Build.User, calls.API.String(), total.Requests, total.Verbs, total.Outcomes, calls.Deprecated, nil}
		for _, touch := range calls.Touched {
			r.Touched = append(r.Touched, touch.String())
		}
		got = append(got, r)
	}
	wantEqual(t, "rows", []row{
		// The first list was answered, and the second came after the version was gone.
		{"alice", "batch/v1beta1 cronjobs", 3, snapshot.Create | snapshot.List, snapshot.Answered | snapshot.NotFound,
			true, []string{"default/nightly"}},
		// The watch was still open, and so is not yet marked as deprecated.
		{"alice", "events.k8s.io/v1beta1 events", 1, snapshot.Watch, snapshot.Answered, false, nil},
		// Alice made this call as a user who has no rights.
		{"alice", "policy/v1beta1 poddisruptionbudgets", 1, snapshot.List, snapshot.Refused, false, nil},
	}, got)
}

func TestACustomResourceIsTouchedAtAGAVersionToo(t *testing.T) {
	event := listing(1)
	event.Verb, event.Deprecated, event.Object = "patch", false, snapshot.ObjectName{Namespace: "shop", Name: "a"}
	event.API = snapshot.API{Group: "example.com", Version: "v1", Resource: "widgets"}
	want := []snapshot.Touch{{ObjectName: event.Object, Verbs: snapshot.Patch, Last: event.Received}}
	wantEqual(t, "touched", want, ingest(t, render(t, audittest.Plain, event)).tally.Rows()[0].Touched)
}

func TestWhichCallsTouchAnObject(t *testing.T) {
	const received, complete = audittest.RequestReceived, audittest.ResponseComplete
	for _, test := range []struct {
		name, verb, stage, version, object string
		deprecated, want                   bool
	}{
		{"a get at a beta version does", "get", complete, "v1beta1", "a", false, true},
		{"a get at a GA version does not", "get", complete, "v1", "a", false, false},
		{"a get at a deprecated GA version does", "get", complete, "v1", "a", true, true},
		{"a watch of one name does not", "watch", complete, "v1beta1", "a", true, false},
		{"a create that has no name yet does not", "create", received, "v1beta1", "", false, false},
		{"a create that ends without a name does", "create", complete, "v1beta1", "", false, true},
		{"a patch without a name does not", "patch", complete, "v1beta1", "", false, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			event := listing(1)
			event.Verb, event.Stage, event.API.Version, event.Deprecated = test.verb, test.stage, test.version, test.deprecated
			event.Object = snapshot.ObjectName{Namespace: "shop", Name: test.object}
			var want []snapshot.Touch
			if test.want {
				want = []snapshot.Touch{{ObjectName: event.Object, Verbs: snapshot.ParseVerb(test.verb), Last: event.Received}}
			}
			wantEqual(t, "touched", want, ingest(t, render(t, audittest.Plain, event)).tally.Rows()[0].Touched)
		})
	}
}

func TestWhatMakesARequestDistinct(t *testing.T) {
	first, sameID, watch := listing(1), listing(2), listing(3)
	sameID.ID, watch.Verb, watch.Stage = first.ID, "watch", audittest.ResponseStarted
	closed := watch
	closed.Stage, closed.Received = audittest.ResponseComplete, watch.Received.Add(time.Hour)
	line := render(t, audittest.Plain, first)
	at := func(time string) string { return strings.Replace(line, "2026-03-01T00:01:00.000000Z", time, 1) }
	for name, test := range map[string]struct {
		log  string
		want uint64
	}{
		"a client that reuses its audit ID makes two":  {render(t, audittest.Plain, first, sameID), 2},
		"a GKE watch dated at each of its ends is one": {render(t, audittest.GKELines, watch, closed), 1},
		"times of other precisions and zones are alike": {at("2026-03-01T00:01:00.123456Z") + at("2026-03-01T00:01:00.123Z") +
			at("2026-03-01T02:01:00.1234567+02:00"), 1},
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, "requests", test.want, requests(&ingest(t, test.log).tally)) })
	}
}

func TestNames(t *testing.T) {
	const role = "arn:aws:sts::111122223333:assumed-role/job-2/"
	for _, test := range []struct{ name, json, want string }{
		{"nodes collapse", "system:node:ip-10-0-0-1.ec2.internal", "system:node:*"},
		{"bootstrap tokens collapse", "system:bootstrap:abcdef", "system:bootstrap:*"},
		{"instances collapse", "arn:aws:sts::1:assumed-role/ci/i-0123456789abcdef0", "arn:aws:sts::1:assumed-role/ci/i-*"},
		{"an SDK's sessions collapse", role + "botocore-session-1790000001", role + "botocore-session-*"},
		{"so do those that are a time", role + "1790000001123456789", role + "*"},
		{"or hold a UUID", role + "AWSCodeBuild-0b7e3c1a-52d4-4f6e-9a10-3c2b1d4e5f60", role + "AWSCodeBuild-*"},
		{"or a task's ID", role + "3f2a9c0d8b7e4f61a5c4d3e2f1b0a998", role + "*"},
		{"or a run's number", role + "deploy-17", role + "deploy-*"},
		{"a session under a mapped name does too", "ci:aws-go-sdk-1790000001123", "ci:aws-go-sdk-*"},
		{"a person's session does not", role + "kim.1984@example.com", role + "kim.1984@example.com"},
		{"host names collapse", "agent:ip-10-0-3-17.eu-west-1.compute.internal", "agent:ip-*"},
		{"OpenShift's per-node users do", "system:ovn-node:worker-3", "system:ovn-node:*"},
		{"service accounts never do", "system:serviceaccount:a:ip-1-2-3-4", "system:serviceaccount:a:ip-1-2-3-4"},
		{"other sessions do not", "arn:aws:sts::1:assumed-role/ci/i-deploy-things", "arn:aws:sts::1:assumed-role/ci/i-deploy-things"},
		{"a name that only starts like a node's does not", "system:node-problem-detector", "system:node-problem-detector"},
		{"escapes are undone", `\u904b\ud83d\ude80\/\\`, `運🚀/\`},
		{"each invalid byte is replaced", "a\xe9\x81...", "a\uFFFD\uFFFD..."},
		{"half a surrogate pair is replaced", `a\ud83db`, "a\uFFFDb"},
		{"a long name is cut between characters", strings.Repeat("運", 100000), strings.Repeat("運", 170) + "…"},
	} {
		t.Run(test.name, func(t *testing.T) {
			line := strings.Replace(render(t, audittest.Plain, listing(1)), `"ops"`, `"`+test.json+`"`, 1)
			wantEqual(t, "user", test.want, ingest(t, line).tally.Rows()[0].Build.User)
		})
	}
}

func TestWorkloads(t *testing.T) {
	long := strings.Repeat("n", 52)
	for pod, want := range map[string]string{
		"nightly-report-29983680-x7k2p": "CronJob nightly-report",
		long + "-29983x7k2p":            "CronJob " + long,
		"shop-v2-7c9f8d6b54-q4z8m":      "Deployment shop-v2",
		long[:47] + "-7c9f8d6b54q4z8m":  "Deployment " + long[:47],
		"pipeline-48213-x7k2p":          "",
		"kube-proxy-x7k2p":              "",
		"prometheus-k8s-0":              "",
		"<b>-7c9f8d6b54-q4z8m":          "",
	} {
		event := listing(1)
		event.Pod = pod
		wantEqual(t, pod, want, ingest(t, render(t, audittest.Plain, event)).tally.Rows()[0].Build.Workload)
	}
}

func TestBodiesAreNotMistakenForTheEvent(t *testing.T) {
	events := sample(300)
	if !slices.ContainsFunc(events, func(e audittest.Event) bool { return e.Body != "" }) {
		t.Fatal("the sample has no bodies")
	}
	got := ingest(t, render(t, audittest.Plain, events...))
	for i := range events {
		events[i].Body = ""
	}
	wantSameRows(t, &ingest(t, render(t, audittest.Plain, events...)).tally, &got.tally)
}

func TestAWrapperIsNotMistakenForTheEvent(t *testing.T) {
	event := listing(1)
	event.Build.UserAgent = ""
	line := render(t, audittest.Plain, event)
	wrapped, err := json.Marshal(struct {
		UserAgent string `json:"userAgent"`
		Message   string `json:"message"`
	}{"shipper", line})
	wantEqual(t, "error", nil, err)
	wantSameRows(t, &ingest(t, line).tally, &ingest(t, string(wrapped)).tally)
}

func TestGKEResourceNames(t *testing.T) {
	for path, want := range map[string]string{
		"core/v1/nodes":                                  "/v1/nodes///",
		"core/v1/namespaces/shop":                        "/v1/namespaces//shop/",
		"core/v1/namespaces/shop/finalize":               "/v1/namespaces//shop/finalize",
		"core/v1/namespaces/shop/namespaces/shop":        "/v1/namespaces/shop/shop/",
		"apps/v1/namespaces/shop/deployments/web/scale":  "apps/v1/deployments/shop/web/scale",
		"policy/v1beta1/podsecuritypolicies/restricted":  "policy/v1beta1/podsecuritypolicies//restricted/",
		"batch/v1beta1/namespaces/namespaces/cronjobs/a": "batch/v1beta1/cronjobs/namespaces/a/",
	} {
		ref := parseResourceName(path)
		wantEqual(t, path, want,
			strings.Join([]string{ref.Group, ref.Version, ref.Resource, ref.Namespace, ref.Name, ref.Subresource}, "/"))
	}
}

func TestAGKECallerMayHaveOnlyASubject(t *testing.T) {
	const federated = "principal://iam.googleapis.com/locations/global/workforcePools/staff/subject/kim"
	for members, want := range map[string]string{
		`"principalSubject":"` + federated + `"`:                      federated,
		`"principalSubject":"serviceAccount:ci@example.com"`:          "ci@example.com",
		`"principalEmail":"a@example.com","principalSubject":"other"`: "a@example.com",
	} {
		entry := strings.Replace(render(t, audittest.GKELines, listing(1)), `"principalEmail":"ops"`, members, 1)
		wantEqual(t, members, want, ingest(t, entry).tally.Rows()[0].Build.User)
	}
}

func TestTheHostInAnAgentOfK3sIsFolded(t *testing.T) {
	for agent, want := range map[string]string{
		"deploy@node-1/v1.30.2+k3s1 (linux/amd64) k3s/aa4794b3":          "deploy@*/v1.30.2+k3s1 (linux/amd64) k3s/aa4794b3",
		"rke2-supervisor@a.b/v1.30.2+rke2r1 (linux/arm64) rke2/f01072ab": "rke2-supervisor@*/v1.30.2+rke2r1 (linux/arm64) rke2/f01072ab",
		"tool@1.2.3/node": "tool@1.2.3/node",
	} {
		event := listing(1)
		event.Build.UserAgent = agent
		wantEqual(t, agent, want, ingest(t, render(t, audittest.Plain, event)).tally.Rows()[0].Build.UserAgent)
	}
}

package audit

import (
	"time"

	"recorder/snapshot"
)

// event is an audit event as kube-apiserver writes it. Every other shape is turned into it.
type event struct {
	ID          string      `json:"auditID"`
	Stage       string      `json:"stage"`
	Verb        string      `json:"verb"`
	User        user        `json:"user"`
	UserAgent   string      `json:"userAgent"`
	Object      objectRef   `json:"objectRef"`
	Status      status      `json:"responseStatus"`
	Received    string      `json:"requestReceivedTimestamp"`
	Staged      string      `json:"stageTimestamp"`
	Annotations annotations `json:"annotations"`
}

type user struct {
	Name  string `json:"username"`
	Extra struct {
		// Pod is set for a token that is bound to one.
		Pod [1]string `json:"authentication.kubernetes.io/pod-name"`
	} `json:"extra"`
}

type objectRef struct {
	Group       string `json:"apiGroup"`
	Version     string `json:"apiVersion"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
}

type status struct {
	Code int `json:"code"`
}

type annotations struct {
	Deprecated string `json:"k8s.io/deprecated"`
}

// The stages before a request's last.
const (
	requestReceived = "RequestReceived"
	responseStarted = "ResponseStarted"
)

func (e *event) finished() bool { return e.Stage != requestReceived && e.Stage != responseStarted }

// longRunning reports whether the API server logs the request both when its answer starts and when it ends.
func (e *event) longRunning(verb snapshot.Verbs) bool {
	switch e.Object.Subresource {
	case "attach", "exec", "log", "portforward", "proxy":
		return true
	}
	return verb == snapshot.Watch
}

// parseTime takes a time outside the years 2000 to 2099 for damage. That also bounds the days in a row.
func parseTime(text string) (t time.Time, valid bool) {
	const earliest, latest = 946_684_800, 4_102_444_800
	t, err := time.Parse(time.RFC3339, text)
	return time.UnixMicro(t.UnixMicro()).UTC(), err == nil && t.Unix() >= earliest && t.Unix() < latest
}

package snapshot

import "strings"

// Client is a user name and the product part of its user agent.
type Client struct {
	User  string `json:"user"`
	Agent string `json:"agent"`
}

// Compare orders by user, then by agent.
func (c Client) Compare(other Client) int {
	return compareNames(c.User, other.User, c.Agent, other.Agent)
}

// Build is one build of a client in one workload: its user name and its whole user agent.
type Build struct {
	User      string `json:"user"`
	UserAgent string `json:"userAgent"`
	// Workload is such as "CronJob nightly", if the log names the calling pod. Several may share an account and an agent.
	Workload string `json:"workload,omitempty"`
}

// UnnamedClients stands for the calls that OpenShift counts beyond those of an API's top users.
var UnnamedClients = Build{User: "(unnamed clients)"}

// OwnAgent is the product in recorder's own user agent.
const OwnAgent = "recorder"

// OtherClients stands for the builds past the cap on one API's callers in a day.
var OtherClients = Build{User: "(other clients)"}

// ownMark ends recorder's own user agent, since other programs are called recorder too.
// It follows no space, because OpenShift's request counts keep only an agent's first word.
const ownMark = "/api-history"

// OwnUserAgent is the user agent of a version of recorder.
func OwnUserAgent(version string) string { return OwnAgent + "/" + version + ownMark }

// IsOwn reports whether the build sends an OwnUserAgent.
func (b Build) IsOwn() bool {
	return b.Client().Agent == OwnAgent && strings.HasSuffix(b.UserAgent, ownMark)
}

// Client cuts the user agent down to its product, as the API server does to name a field manager.
func (b Build) Client() Client {
	product, _, _ := strings.Cut(b.UserAgent, "/")
	return Client{User: b.User, Agent: product}
}

// Compare orders by user, then by user agent, then by workload.
func (b Build) Compare(other Build) int {
	if b.User != other.User {
		return strings.Compare(b.User, other.User)
	}
	return compareNames(b.UserAgent, other.UserAgent, b.Workload, other.Workload)
}

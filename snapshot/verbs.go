package snapshot

import (
	"net/http"
	"slices"
)

// Verbs is a set of API verbs. The bits are stored, so their order is fixed.
type Verbs uint16

// The verbs of the Kubernetes API.
const (
	Get Verbs = 1 << iota
	List
	Watch
	Create
	Update
	Patch
	Delete
	DeleteCollection
	OtherVerb

	Reads  = Get | List | Watch
	Writes = Create | Update | Patch | Delete | DeleteCollection
	// OnCollections are the verbs that address no single object.
	OnCollections = List | Watch | DeleteCollection
)

var verbNames = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "other"}

// ParseVerb returns the verb of that name, or OtherVerb.
func ParseVerb(name string) Verbs {
	if i := slices.Index(verbNames, name); i >= 0 {
		return 1 << i
	}
	return OtherVerb
}

// Names lists the verbs, reads first.
func (v Verbs) Names() []string {
	names := []string{}
	for i, name := range verbNames {
		if v&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Outcomes is a set of answers. It is empty for a request whose answer was not logged.
// The bits are stored, so their order is fixed.
type Outcomes uint8

const (
	// Answered is a success, or a conflict (409), which a working client meets and retries.
	Answered Outcomes = 1 << iota
	// NotFound is a 404, for a missing object or for a version that is not served.
	NotFound
	// Refused is a 401 or 403.
	Refused
	// Failed is any other error, of the client (4xx) or of the server (5xx).
	Failed

	// Reached are the answers which show that the request got to the API.
	Reached = Answered | Failed
)

// OutcomeOf classes an HTTP status code; zero stands for none.
func OutcomeOf(code int) Outcomes {
	switch {
	case code == 0:
		return 0
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return Refused
	case code == http.StatusNotFound:
		return NotFound
	case code >= http.StatusBadRequest && code != http.StatusConflict:
		return Failed
	}
	return Answered
}

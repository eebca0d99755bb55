package snapshot

import "slices"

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
	// Answered is any answer but the two below: the request reached the API.
	Answered Outcomes = 1 << iota
	// NotFound is a 404, for a missing object or for a version that is not served.
	NotFound
	// Refused is a 401 or 403.
	Refused
)

// OutcomeOf classes an HTTP status code; zero stands for none.
func OutcomeOf(code int) Outcomes {
	switch code {
	case 0:
		return 0
	case 401, 403:
		return Refused
	case 404:
		return NotFound
	}
	return Answered
}

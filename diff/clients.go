package diff

import (
	"cmp"
	"slices"

	"recorder/snapshot"
)

// Client is all the calls of one client within a window.
type Client struct {
	snapshot.Client
	Role Role
	// Calls are grouped by API.
	Calls []snapshot.BuildCalls
	// follower is set if the client reads most resources, each at the version offered first.
	follower bool
	evidence *snapshot.Evidence
}

// Clients groups the calls in the evidence by client.
func Clients(evidence *snapshot.Evidence) []*Client {
	var clients []*Client
	known := map[snapshot.Client]*Client{}
	for _, calls := range evidence.Calls() {
		id := calls.Build.Client()
		client := known[id]
		if client == nil {
			client = &Client{Client: id, Role: RoleOf(id), evidence: evidence}
			known[id], clients = client, append(clients, client)
		}
		client.Calls = append(client.Calls, calls)
	}
	most := mostResources(evidence.Surfaces)
	for _, client := range clients {
		slices.SortStableFunc(client.Calls, func(a, b snapshot.BuildCalls) int { return a.API.CompareNames(b.API) })
		if client.Role == Recorder && Sum(client.Calls).Verbs&snapshot.Writes != 0 {
			client.Role = "" // a namesake, since this program never writes
		}
		client.follower = most > 0 && len(client.Calls) >= most && client.readAsOffered() >= most
	}
	slices.SortFunc(clients, func(a, b *Client) int { return a.Compare(b.Client) })
	return clients
}

// mostResources is the least number that is more than half of the listable resources, at any time in the window.
func mostResources(surfaces []snapshot.Surface) int {
	// Below this, as on a surface of a few CRD files, a client that reads most resources is merely using them.
	const fewest = 10
	most := 0
	for _, surface := range surfaces {
		listable := 0
		for _, resource := range surface.Resources {
			if resource.Allows("list") {
				listable++
			}
		}
		if half := max(listable/2+1, fewest); most == 0 || half < most {
			most = half
		}
	}
	return most
}

func (c *Client) readAsOffered() int {
	read := map[snapshot.ResourceID]bool{}
	for _, calls := range c.Calls {
		if calls.Verbs&snapshot.Reads != 0 && c.evidence.EverOfferedFirst(calls.API) {
			read[calls.API.ResourceID()] = true
		}
	}
	return len(read)
}

// Follows reports whether the client's calls on an API come from following discovery,
// and so will move by themselves. Only reads do.
func (c *Client) Follows(api snapshot.API, verbs snapshot.Verbs) bool {
	return verbs&^snapshot.Reads == 0 && c.follower && c.evidence.EverOfferedFirst(api)
}

// ByAPI yields the calls of the client's builds, one API at a time.
func (c *Client) ByAPI(yield func(snapshot.API, []snapshot.BuildCalls) bool) {
	for rest := c.Calls; len(rest) > 0; {
		api := rest[0].API
		end := cmp.Or(max(0, slices.IndexFunc(rest, func(calls snapshot.BuildCalls) bool { return calls.API != api })), len(rest))
		if !yield(api, rest[:end]) {
			return
		}
		rest = rest[end:]
	}
}

// Sum adds up the calls of several builds.
func Sum(builds []snapshot.BuildCalls) snapshot.Total {
	var total snapshot.Total
	for _, calls := range builds {
		total = total.Plus(calls.Total)
	}
	return total
}

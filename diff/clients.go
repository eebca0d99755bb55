package diff

import (
	"cmp"
	"slices"
	"time"

	"recorder/snapshot"
)

// Client is all the calls of one client within a window.
type Client struct {
	snapshot.Client
	// Role is what its identity says. LeftBehind and Following say more of each API.
	Role Role
	// Calls are grouped by API.
	Calls []snapshot.BuildCalls

	offers *Offers
	since  time.Time
	// sweeps are the times at which each build read most resources, each at the version offered first.
	sweeps map[snapshot.Build]snapshot.Periods
}

// Clients groups the calls in the evidence by client. This program and a namesake under the same user are two.
func Clients(evidence *snapshot.Evidence, offers *Offers) []*Client {
	type identity struct {
		snapshot.Client
		own bool
	}
	all := evidence.Calls()
	own := ownBuilds(all)
	identify := func(build snapshot.Build) identity { return identity{build.Client(), own[build]} }
	rows := map[identity]int{}
	for _, calls := range all {
		rows[identify(calls.Build)]++
	}
	var clients []*Client
	known := map[identity]*Client{}
	for _, calls := range all {
		id := identify(calls.Build)
		client := known[id]
		if client == nil {
			client = &Client{Client: id.Client, Role: roleOf(id.Client, id.own), offers: offers, since: evidence.Window.From}
			client.Calls = make([]snapshot.BuildCalls, 0, rows[id])
			known[id], clients = client, append(clients, client)
		}
		client.Calls = append(client.Calls, calls)
	}
	most := offers.mostResources()
	for _, client := range clients {
		slices.SortStableFunc(client.Calls, func(a, b snapshot.BuildCalls) int { return a.API.CompareNames(b.API) })
		client.sweeps = client.sweepsByBuild(most)
	}
	slices.SortFunc(clients, func(a, b *Client) int { return cmp.Or(a.Compare(b.Client), cmp.Compare(a.Role, b.Role)) })
	return clients
}

func roleOf(client snapshot.Client, own bool) Role {
	switch {
	case own:
		return Recorder
	case IsProvider(client.User) || isComponentClient(client):
		return ControlPlane
	}
	return ""
}

// roleIn is the client's role in its calls on one API.
func (c *Client) roleIn(builds []snapshot.BuildCalls) Role {
	if c.Role != "" && len(c.LeftBehind(builds)) == 0 {
		return c.Role
	}
	for _, calls := range builds {
		if calls.Verbs&^snapshot.Reads != 0 || c.Following(calls) != Follows {
			return ""
		}
	}
	return FollowsDiscovery
}

// ByAPI yields the calls of the client's builds, one API at a time.
func (c *Client) ByAPI(yield func(snapshot.API, []snapshot.BuildCalls) bool) {
	for rest := c.Calls; len(rest) > 0; {
		api := rest[0].API
		end := 1
		for end < len(rest) && rest[end].API == api {
			end++
		}
		if !yield(api, rest[:end]) {
			return
		}
		rest = rest[end:]
	}
}

// Lives gives the time from each build's first call, on any API, to its last.
func (c *Client) Lives() map[snapshot.Build]snapshot.Period {
	lives := map[snapshot.Build]snapshot.Period{}
	for _, calls := range c.Calls {
		lives[calls.Build] = lives[calls.Build].Join(calls.Period)
	}
	return lives
}

// TookOver reports whether a build started later than another, which then fell silent. In a
// rolling update both run for a while; that counts once the silence is longer than the overlap.
func TookOver(later, earlier snapshot.Period) bool {
	const leastSilence = time.Hour
	overlap, silence := earlier.To.Sub(later.From), later.To.Sub(earlier.To)
	return later.From.After(earlier.From) && (overlap <= 0 || silence > max(overlap, leastSilence))
}

// Sum adds up the calls of several builds.
func Sum(builds []snapshot.BuildCalls) snapshot.Total {
	var total snapshot.Total
	for _, calls := range builds {
		total = total.Plus(calls.Total)
	}
	return total
}

package diff

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

// Status is the standing of an API version on the newest surface.
type Status string

// The standings. Unknown is that of an API that nothing has been observed about.
const (
	Served     Status = "served"
	Deprecated Status = "deprecated"
	NotServed  Status = "not-served"
	Unknown    Status = "unknown"
)

// Usage is one client's use of one API version.
type Usage struct {
	snapshot.Client
	snapshot.API
	Verbs     []string  `json:"verbs"`
	Requests  uint64    `json:"requests"`
	Estimated bool      `json:"estimated"`
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`
	// Objects counts those that a writer known only from managedFields last wrote at this version.
	Objects   int             `json:"objects,omitempty"`
	Source    snapshot.Source `json:"source"`
	Status    Status          `json:"status"`
	RemovedIn snapshot.Minor  `json:"removedIn,omitzero"`
	Role      Role            `json:"role,omitempty"`
	Builds    []BuildSeen     `json:"builds,omitempty"`
}

// BuildSeen is when one build of a client called.
type BuildSeen struct {
	UserAgent string    `json:"userAgent"`
	Workload  string    `json:"workload,omitempty"`
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`
}

// AtRisk reports whether the version is deprecated or gone.
func (u Usage) AtRisk() bool { return u.Status == Deprecated || u.Status == NotServed }

// Usages lists who uses which API version, by API and then by client.
func Usages(evidence *snapshot.Evidence, now snapshot.Surface) []Usage {
	byAPI := map[snapshot.API][]*Usage{}
	callers := map[snapshot.API][]string{}
	count := 0
	for _, client := range Clients(evidence, OffersOf(evidence)) {
		for api, builds := range client.ByAPI {
			usage := called(client, api, builds)
			if Sum(builds).Verbs&snapshot.Writes != 0 {
				callers[api] = append(callers[api], client.Agent)
			}
			byAPI[api], count = append(byAPI[api], &usage), count+1
		}
	}
	for _, list := range evidence.Scan.Lists {
		for _, writer := range list.Writers {
			api := snapshot.API{Group: writer.APIVersion.Group, Version: writer.APIVersion.Version, Resource: list.Name}
			if !slices.ContainsFunc(callers[api], func(agent string) bool { return SameProgram(writer.Manager, agent) }) {
				byAPI[api], count = append(byAPI[api], new(wrote(writer, api, evidence.Window.To))), count+1
			}
		}
	}
	today := Upgrade{Now: now, Future: now}
	usages := make([]Usage, 0, count)
	for _, api := range slices.SortedFunc(maps.Keys(byAPI), snapshot.API.Compare) {
		slices.SortStableFunc(byAPI[api], func(a, b *Usage) int { return a.Client.Compare(b.Client) })
		entry, _ := lifecycle.Of(api)
		unmarked, marked := statusOf(api, today, false), statusOf(api, today, true)
		for _, usage := range byAPI[api] {
			usage.RemovedIn = entry.Removed
			if usage.Status == Deprecated {
				usage.Status = marked
			} else {
				usage.Status = unmarked
			}
			usages = append(usages, *usage)
		}
	}
	return usages
}

func called(client *Client, api snapshot.API, builds []snapshot.BuildCalls) Usage {
	total := Sum(builds)
	usage := Usage{
		Client: client.Client, API: api, Verbs: total.Verbs.Names(), Requests: total.Requests, Estimated: total.Estimated,
		FirstSeen: total.From, LastSeen: total.To, Source: builds[0].Source, Role: client.roleIn(builds),
	}
	for _, calls := range builds {
		usage.Builds = append(usage.Builds, BuildSeen{calls.Build.UserAgent, calls.Build.Workload, calls.From, calls.To})
		if calls.Deprecated {
			usage.Status = Deprecated
		}
	}
	return usage
}

// wrote dates a writer by the scan if its entries have no time.
func wrote(writer snapshot.Writer, api snapshot.API, scanned time.Time) Usage {
	period := cmp.Or(writer.Period, snapshot.Period{From: scanned, To: scanned})
	usage := Usage{
		Agent: writer.Manager, API: api, Verbs: []string{},
		FirstSeen: period.From, LastSeen: period.To, Objects: writer.Objects, Source: snapshot.SourceObjects,
	}
	if IsComponent(writer.Manager) {
		usage.Role = ControlPlane
	}
	return usage
}

// statusOf words an API's standing. Where the surface cannot tell, the API server's mark on the calls counts.
func statusOf(api snapshot.API, today Upgrade, marked bool) Status {
	entry, _ := lifecycle.Of(api)
	switch today.Standing(api) {
	case StaysDeprecated:
		return Deprecated
	case Stays:
		if marked && today.Now.Resources[api.ResourceID()].CRD == nil {
			return Deprecated
		}
		return Served
	case Undefined:
		if marked || entry.Deprecated != 0 {
			return Deprecated
		}
		return Unknown
	default:
		return NotServed
	}
}

// Attach gives each change the clients that it affects. It takes over the usages, and changes share them.
func Attach(changes []Change, usages []Usage) {
	// The users of one API stand together, and a change affects all of them or none.
	byGroup := map[string][][]Usage{}
	usages = slices.DeleteFunc(usages, func(usage Usage) bool { return usage.Role == Recorder })
	for start, end := 0, 1; start < len(usages); end++ {
		if end == len(usages) || usages[end].API != usages[start].API {
			group := usages[start].Group
			byGroup[group], start = append(byGroup[group], usages[start:end:end]), end
		}
	}
	for i := range changes {
		change := &changes[i]
		for _, users := range byGroup[change.Group] {
			if !change.Affects(users[0].API) {
				continue
			}
			if len(change.Clients) == 0 {
				change.Clients = users
			} else {
				change.Clients = append(change.Clients, users...)
			}
		}
	}
}

// Affects reports whether the users of an API need to know of the change.
func (c *Change) Affects(api snapshot.API) bool {
	if api.Group != c.Group || c.Resource != "" && api.Resource != c.Resource {
		return false
	}
	switch c.Type {
	case ResourceRemoved, ResourceMoved:
		return true
	case VersionRemoved, VersionDeprecated, Unavailable:
		return api.Version == c.Version
	case PreferredVersion, MostStableVersion:
		return api.Version == c.From
	case Schema, Subresources:
		return c.Breaking && (c.Version == "" || api.Version == c.Version)
	default:
		return false
	}
}

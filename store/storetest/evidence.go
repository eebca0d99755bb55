package storetest

import (
	"fmt"
	"math"
	"slices"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/lifecycle"
)

const (
	namespaces = 100
	// daysWithIDs is how many of the last days get requests one by one. The store has sealed
	// all earlier ones by the end, so a bare count gives the same file far sooner.
	daysWithIDs = 7
)

// client calls the same resources every day, at its own rate.
type client struct {
	number int
	apis   []snapshot.API
	// laggard clients stay on the oldest version that is served; the others take the best.
	laggard bool
	perDay  float64
}

func (c *cluster) addClients() {
	builtIn := c.surface.Sorted()
	for number := range c.Clients {
		added := &client{number: number, laggard: number%20 == 0, perDay: math.Exp(3.5 + 2*c.random.NormFloat64())}
		for range 1 + c.random.IntN(5) {
			id := builtIn[c.random.IntN(len(builtIn))].ResourceID
			if c.random.IntN(3) == 0 {
				id = c.crds[c.random.IntN(len(c.crds))].id()
			}
			added.apis = append(added.apis, id.At(""))
		}
		if number%100 == 0 {
			added.apis = append(added.apis, ShortLivedAPI())
		}
		c.clients = append(c.clients, added)
	}
}

// calls returns the tally of a day, which for the last one ends now.
func (c *cluster) calls(number int, now time.Time) *snapshot.Tally {
	start := now.Truncate(day)
	logged := snapshot.Period{From: start, To: start.Add(day - time.Microsecond)}
	if number == c.Days-1 {
		logged.To = now
	}
	tally := &snapshot.Tally{Coverage: snapshot.AuditCoverage{Logged: snapshot.Periods{logged}, Reads: snapshot.Periods{logged}}}
	withIDs := c.Days-number <= daysWithIDs
	for _, caller := range c.clients {
		build := snapshot.Build{
			User: fmt.Sprintf("system:serviceaccount:team-%d:app-%d", caller.number%namespaces, caller.number),
			// Each client ships a new build about twice a year.
			UserAgent: fmt.Sprintf("app-%d/v1.%d.0 (linux/amd64) kubernetes/$Format", caller.number, (number+caller.number)/180),
		}
		for _, api := range caller.apis {
			served := c.surface.Resources[api.ResourceID()].Served()
			if len(served) == 0 {
				continue
			}
			if api.Version == "" {
				api.Version = served[0]
				if caller.laggard {
					api.Version = served[len(served)-1]
				}
			}
			c.call(tally.Of(build, api), logged, 1+int(min(50000, caller.perDay)*(0.5+c.random.Float64())), withIDs)
		}
	}
	for job := c.ShortLived * number / c.Days; job < c.ShortLived*(number+1)/c.Days; job++ {
		build := snapshot.Build{User: fmt.Sprintf("ci-job-%016x", c.random.Uint64()), UserAgent: "deploy/v2.1.0"}
		c.call(tally.Of(build, ShortLivedAPI()), logged, 1+job%3, true)
	}
	return tally
}

func (c *cluster) call(row *snapshot.Calls, within snapshot.Period, requests int, withIDs bool) {
	if len(row.Days) > 0 {
		return
	}
	// The first and last of n random times lie about 1/n of the day from its ends.
	margin := func() time.Duration {
		return time.Duration(c.random.Float64() * float64(within.To.Sub(within.From)) / float64(requests+1)).Truncate(time.Microsecond)
	}
	habits := []snapshot.Verbs{snapshot.List | snapshot.Watch, snapshot.Get, snapshot.Get | snapshot.Patch}
	today := snapshot.Day{
		From: within.From.Add(margin()), To: within.To.Add(-margin()),
		Verbs:    habits[len(row.Build.User+row.API.Resource)%3],
		Outcomes: snapshot.Answered,
	}
	c.timeCalls(&today, row, requests)
	if withIDs {
		for range requests {
			today.Requests.Add(snapshot.RequestID(c.random.Uint32()))
		}
	} else {
		today.Requests = snapshot.SealedRequests(uint64(requests), requests > 128)
	}
	row.Days = []snapshot.Day{today}
	row.Deprecated = c.surface.Resources[row.API.ResourceID()].Version(row.API.Version).Deprecated
	if !snapshot.IsGA(row.API.Version) && today.Verbs&snapshot.Get != 0 {
		for range min(requests, 3) {
			row.Touch(snapshot.Touch{ObjectName: objectName(c.random.IntN(8)), Verbs: today.Verbs, Last: today.To})
		}
	}
}

// timeCalls marks the slots of a day. Half of the clients call at even intervals, and half at random, which compresses worst.
func (c *cluster) timeCalls(today *snapshot.Day, row *snapshot.Calls, requests int) {
	today.LastSuccess = today.To
	if today.Verbs&snapshot.Writes != 0 {
		earlier := time.Duration(c.timing.Int64N(int64(today.Duration())/int64(requests) + 1))
		today.LastWrite = today.To.Add(-earlier).Truncate(time.Microsecond)
	}
	today.Slots.Mark(today.From)
	today.Slots.Mark(today.To)
	if snapshot.IsGA(row.API.Version) && lifecycle.HasGroup(row.API.Group) {
		return // the store would drop the rest
	}
	const enoughToFillADay = 2000
	marks, even := min(requests, enoughToFillADay), row.Build.User[len(row.Build.User)-1]%2 == 0
	for i := 1; i < marks-1; i++ {
		share := float64(i) / float64(marks-1)
		if !even {
			share = c.timing.Float64()
		}
		today.Slots.Mark(today.From.Add(time.Duration(share * float64(today.Duration()))))
	}
}

func objectName(number int) snapshot.ObjectName {
	return snapshot.ObjectName{Namespace: fmt.Sprintf("team-%d", number%namespaces), Name: fmt.Sprintf("object-%d", number)}
}

func (c *cluster) records(now time.Time) []snapshot.Record {
	record := func(source snapshot.Source, parts ...snapshot.Part) snapshot.Record {
		coverage := snapshot.Coverage{Source: source, State: snapshot.Complete, From: now, To: now, Detail: "simulated"}
		return snapshot.Record{Coverage: coverage, Parts: parts}
	}
	return []snapshot.Record{
		record(snapshot.SourceObjects, c.objects(now)...),
		record(snapshot.SourceHelm, c.releases(now)),
		record(snapshot.SourceMetrics, snapshot.Part{Name: "/metrics"}),
	}
}

func (c *cluster) objects(now time.Time) []snapshot.Part {
	parts := []snapshot.Part{{Name: "namespaces"}}
	for number := range namespaces {
		name := objectName(number).Namespace
		parts[0].Namespaces = append(parts[0].Namespaces, snapshot.Namespace{Name: name, Labels: snapshot.Labels("team=" + name)})
	}
	named := c.Objects / 4
	lists := []snapshot.ObjectList{{Name: "configmaps", Count: c.Objects - named}}
	for _, d := range c.crds {
		lists = append(lists, c.list(d, named*d.number/c.CRDs, named*(d.number+1)/c.CRDs, now))
	}
	slices.SortFunc(lists, func(a, b snapshot.ObjectList) int { return a.Compare(b.ResourceID) })
	for _, list := range lists {
		parts = append(parts, snapshot.Part{Name: list.String(), Lists: []snapshot.ObjectList{list}})
	}
	return parts
}

func (c *cluster) releases(now time.Time) snapshot.Part {
	part := snapshot.Part{Name: "secrets"}
	for number := range c.Objects / 100 {
		release := snapshot.HelmRelease{ObjectName: objectName(number), Revision: 1 + number%9, Status: "deployed", Time: now}
		for manifest := range 10 {
			release.Manifests = append(release.Manifests, snapshot.Manifest{
				APIVersion: snapshot.GroupVersion{Group: "apps", Version: "v1"}, Kind: "Deployment",
				ObjectName: objectName(number + manifest*namespaces),
			})
		}
		part.Releases = append(part.Releases, release)
	}
	return part
}

// list gives a CRD the objects from first up to end. One in fifty was applied at its oldest version.
func (c *cluster) list(d *crd, first, end int, now time.Time) snapshot.ObjectList {
	list, versions := snapshot.ObjectList{ResourceID: d.id(), Count: end - first}, d.versions()
	best := d.id().At(versions[len(versions)-1]).GroupVersion()
	for number := first; number < end; number++ {
		applied, name := best, objectName(number)
		if number%50 == 0 {
			applied.Version = versions[0]
		}
		written := now.Add(-time.Duration(c.random.IntN(1e6)) * time.Second)
		list.Objects = append(list.Objects, snapshot.Object{
			ObjectName: name,
			Labels:     snapshot.Labels(fmt.Sprintf("app.kubernetes.io/instance=%s,team=%s", name.Name, name.Namespace)),
			ManagedBy:  snapshot.ManagedBy{Deployer: snapshot.ArgoCD, ObjectName: snapshot.ObjectName{Name: name.Namespace}},
			Writes: []snapshot.Write{
				{Manager: "argocd-controller", Applied: true, APIVersion: applied, Time: written},
				{Manager: "operator", Subresource: "status", APIVersion: best, Time: written.Add(time.Second)},
			},
		})
	}
	if list.Count > 0 {
		period := snapshot.Period{From: now, To: now}
		list.Writers = []snapshot.Writer{{Manager: "operator", APIVersion: best, Objects: list.Count, Period: period}}
	}
	return list
}

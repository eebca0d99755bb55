package metrics

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

// RequestCounts is served by OpenShift alone.
var RequestCounts = snapshot.API{Group: "apiserver.openshift.io", Version: "v1", Resource: "apirequestcounts"}

// requestCount is an APIRequestCount. Its currentHour repeats a slot of last24h, and so is not read.
type requestCount struct {
	Metadata struct{ Name string } // resource.version.group
	Status   struct {
		// Last24h is indexed by the hour of the day, in UTC.
		Last24h []struct {
			// RequestCount includes the calls of users that are not among the top ones, which ByUser leaves out.
			RequestCount uint64
			ByNode       []struct {
				ByUser []struct {
					Username, UserAgent string
					ByVerb              []struct {
						Verb         string
						RequestCount uint64
					}
				}
			}
		}
	}
}

func counted(ctx context.Context, client *cluster.Client) ([]snapshot.CountedCalls, error) {
	var all []snapshot.CountedCalls
	now := client.Now().UTC()
	err := client.List(ctx, cluster.Listing{API: RequestCounts, Accept: cluster.JSON, PageSize: 50}, func(item cluster.Item) error {
		var count requestCount
		err := json.Unmarshal(item.Raw, &count)
		all = append(all, count.calls(now)...)
		return err
	})
	return all, err
}

func (r *requestCount) calls(now time.Time) []snapshot.CountedCalls {
	var api snapshot.API
	api.Resource, api.Version, _ = strings.Cut(r.Metadata.Name, ".")
	api.Version, api.Group, _ = strings.Cut(api.Version, ".")
	rows := map[snapshot.Build]snapshot.CountedCalls{}
	for hour, slot := range r.Status.Last24h {
		start := now.Truncate(time.Hour).Add(-time.Duration((now.Hour()-hour+24)%24) * time.Hour)
		count := func(build snapshot.Build, verb snapshot.Verbs, requests uint64) {
			row := rows[build]
			rows[build] = snapshot.CountedCalls{
				Build: build, API: api, Verbs: row.Verbs | verb, Requests: row.Requests + requests,
				Period: row.Period.Join(snapshot.Period{From: start, To: start}),
			}
		}
		var named uint64
		for _, node := range slot.ByNode {
			for _, user := range node.ByUser {
				for _, verb := range user.ByVerb {
					count(snapshot.Build{User: user.Username, UserAgent: user.UserAgent}, snapshot.ParseVerb(verb.Verb), verb.RequestCount)
					named += verb.RequestCount
				}
			}
		}
		if slot.RequestCount > named {
			count(snapshot.UnnamedClients, 0, slot.RequestCount-named)
		}
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b snapshot.CountedCalls) int { return a.Build.Compare(b.Build) })
}

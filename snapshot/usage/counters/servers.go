package counters

import (
	"context"
	"encoding/json"
	"net/url"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

var (
	leases         = snapshot.API{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
	endpoints      = snapshot.API{Version: "v1", Resource: "endpoints"}
	endpointSlices = snapshot.API{Group: "discovery.k8s.io", Version: "v1", Resource: "endpointslices"}
)

// countServers gives the number of a cluster's API servers, or zero if it cannot tell.
// Leases come with 1.26. Endpoints may be switched off, or name a load balancer, so the higher count holds.
func countServers(ctx context.Context, client *cluster.Client, surface snapshot.Surface) int {
	renewed, err := leaseRenewals(ctx, client)
	if err != nil {
		return 0
	}
	return max(countAlive(renewed), countEndpoints(ctx, client, surface))
}

func leaseRenewals(ctx context.Context, client *cluster.Client) (renewed []time.Time, err error) {
	// The label had another name in 1.26.
	for _, selector := range []string{"apiserver.kubernetes.io/identity=kube-apiserver", "k8s.io/component=kube-apiserver"} {
		listing := cluster.Listing{API: leases, Namespace: "kube-system", Accept: cluster.Protobuf}
		listing.Selectors = url.Values{"labelSelector": {selector}}
		err = client.List(ctx, listing, func(item cluster.Item) error {
			var lease coordinationv1.Lease
			err := item.Decode(&lease)
			if lease.Spec.RenewTime != nil {
				renewed = append(renewed, lease.Spec.RenewTime.Time)
			}
			return err
		})
		if err != nil || len(renewed) > 0 {
			break
		}
	}
	return renewed, err
}

// countAlive leaves out the leases of servers that have gone, which linger for an hour. A server
// renews its own every ten seconds. The newest renewal stands for now, as this machine's clock may be off.
func countAlive(renewed []time.Time) (alive int) {
	const longestRenewal = 5 * time.Minute
	var all snapshot.Period
	for _, at := range renewed {
		all = all.Join(snapshot.Period{From: at, To: at})
	}
	for _, at := range renewed {
		if all.To.Sub(at) <= longestRenewal {
			alive++
		}
	}
	return alive
}

// countEndpoints counts the addresses of the kubernetes service, or gives zero if it cannot read them.
func countEndpoints(ctx context.Context, client *cluster.Client, surface snapshot.Surface) (addresses int) {
	listing := cluster.Listing{API: endpointSlices, Namespace: "default", Accept: cluster.JSON, Selectors: cluster.ByName("kubernetes")}
	for _, listing.API = range []snapshot.API{endpointSlices, endpoints} {
		if addresses > 0 || !surface.Serves(listing.API) {
			continue
		}
		_ = client.List(ctx, listing, func(item cluster.Item) error {
			var either struct {
				Endpoints []struct{}
				Subsets   []struct{ Addresses []struct{} }
			}
			err := json.Unmarshal(item.Raw, &either)
			addresses = len(either.Endpoints)
			for _, subset := range either.Subsets {
				addresses += len(subset.Addresses)
			}
			return err
		})
	}
	return addresses
}

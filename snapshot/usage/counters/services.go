package counters

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

var services = snapshot.API{Version: "v1", Resource: "services"}

// prometheusName matches the services that the operator and the usual charts make, and not their exporters'.
var prometheusName = regexp.MustCompile(`(^|-)(prometheus(-k8s|-server|-operated|-prometheus)?|thanos-quer(y|ier))$`)

// findPrometheus lists the services that look like a Prometheus, as NAMESPACE/SERVICE:PORT, the likeliest first.
// It is only a hint, so a failure finds none.
func findPrometheus(ctx context.Context, client *cluster.Client) []string {
	var found []corev1.Service
	_ = client.List(ctx, cluster.Listing{API: services, Accept: cluster.Protobuf, Cached: true}, func(item cluster.Item) error {
		var service corev1.Service
		err := item.Decode(&service)
		if queryPort(&service) != 0 {
			found = append(found, service)
		}
		return err
	})
	// A headless service may lead to any of several Prometheuses.
	headless := func(service corev1.Service) int {
		if service.Spec.ClusterIP == corev1.ClusterIPNone {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(found, func(a, b corev1.Service) int { return cmp.Compare(headless(a), headless(b)) })
	var addresses []string
	for _, service := range found {
		addresses = append(addresses, fmt.Sprintf("%s/%s:%d", service.Namespace, service.Name, queryPort(&service)))
	}
	return addresses
}

// queryPort is zero for a service that is no Prometheus.
func queryPort(service *corev1.Service) int32 {
	const usualPort = 9090
	labelled := service.Labels["app.kubernetes.io/name"] == "prometheus" || service.Labels["app"] == "prometheus"
	named := prometheusName.MatchString(service.Name)
	for _, port := range service.Spec.Ports {
		if (named || labelled) && (port.Port == usualPort || port.TargetPort.IntVal == usualPort) {
			return port.Port
		}
	}
	for _, port := range service.Spec.Ports {
		if named && (len(service.Spec.Ports) == 1 || slices.Contains([]string{"web", "http", "http-web"}, port.Name)) {
			return port.Port
		}
	}
	return 0
}

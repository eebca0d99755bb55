package diff

import (
	"slices"
	"strings"

	"recorder/snapshot"
)

// Role is why a client's use of an old version needs nothing from anyone. Most clients have none.
type Role string

// The roles.
const (
	// Recorder is this program.
	Recorder Role = "recorder"
	// ControlPlane is upgraded together with the API server.
	ControlPlane Role = "control-plane"
	// FollowsDiscovery reads whatever is offered, as backup tools and garbage collectors do.
	FollowsDiscovery Role = "follows-discovery"
)

var (
	// components are the user agents and field managers of Kubernetes itself and its distributions.
	components = []string{
		"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubelet", "kubeadm",
		"cloud-controller-manager", "aws-cloud-controller-manager", "gcp-controller-manager", "hyperkube", "k3s", "rke2",
		"api-priority-and-fairness-config-producer-v1", "api-priority-and-fairness-config-consumer-v1",
		"kubernetes-service-cidr-controller", "service-cidr-controller", "validatingadmissionpolicy-status",
		"clusterrole-aggregation-controller", "ResourceClaimController",
		"cluster-policy-controller", "cluster-version-operator", "openshift-apiserver", "openshift-controller-manager",
	}
	// systemUsers can be held by workloads, nodes and administrators too, so they count only with a component's agent.
	systemUsers = []string{
		"system:serviceaccount:kube-system:", "system:serviceaccount:openshift-", "kube-apiserver", "kubelet", "masterclient",
	}
	// providerUsers are held by a managed service, or by a distribution's servers, whatever program runs under them.
	providerUsers = []string{
		"aksService", "hcpService",

		"system:addon-manager", "system:cloud-controller-manager", "system:cluster-autoscaler", "system:clustermetrics",
		"system:controller:glbc", "system:gcp-controller-manager", "system:konnectivity-server", "system:kubestore-collector",
		"system:l4-lb-controller", "system:l7-lb-controller", "system:l7-lb-controller-neg", "system:maintenance-controller",
		"system:managed-certificate-controller", "system:master-prom-to-sd-monitor", "system:metrics-server-nanny",
		"system:pdcsi-controller", "system:resource-tracker", "system:snapshot-controller", "system:vpa-recommender",

		"system:k3s-supervisor", "k3s-cloud-controller-manager", "system:rke2-supervisor", "rke2-cloud-controller-manager",
	}
	providerPrefixes = []string{"eks:", "system:gke-"}
	// tunnelUsers are held by k3s and RKE2 on every node, so they are components whatever their agent.
	tunnelUsers = []string{"system:k3s-controller", "system:rke2-controller"}

	// addOnLabels mark the objects that a managed service applies, and the copies that people apply themselves.
	addOnLabels = []string{"eks.amazonaws.com/component", "components.gke.io/layer", "kubernetes.azure.com/managedby"}
)

// IsProvider reports whether only a managed service, or a distribution's servers, can hold a user name.
func IsProvider(user string) bool {
	return slices.Contains(providerUsers, user) || hasAnyPrefix(user, providerPrefixes)
}

// isComponentClient reports whether a client is a part of Kubernetes, which may yet be an old one.
func isComponentClient(client snapshot.Client) bool {
	reserved := strings.HasPrefix(client.User, "system:") && !strings.HasPrefix(client.User, "system:serviceaccount:")
	system := reserved || hasAnyPrefix(client.User, systemUsers)
	return system && IsComponent(client.Agent) || slices.Contains(tunnelUsers, client.User)
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// IsComponent reports whether an agent or field manager is a part of Kubernetes.
func IsComponent(agent string) bool { return slices.Contains(components, agent) }

// IsProviderManager reports whether a field manager is that of a managed service.
func IsProviderManager(manager string) bool { return manager == "eks" }

// HasAddOnLabel reports whether an object is labelled as a managed service's. That alone proves nothing.
func HasAddOnLabel(labels snapshot.Labels) bool {
	return labels.Get("addonmanager.kubernetes.io/mode") == "Reconcile" ||
		slices.ContainsFunc(addOnLabels, func(key string) bool { return labels.Get(key) != "" })
}

// LeftBehind picks, from a component's calls, those of builds that are older than the API server that
// they last called. Nothing upgraded them with it last time. A build that has since been replaced does not count.
func (c *Client) LeftBehind(builds []snapshot.BuildCalls) []snapshot.BuildCalls {
	newest := c.offers.surfaces[len(c.offers.surfaces)-1].Release.Minor
	older := func(calls snapshot.BuildCalls) bool { return releaseOf(calls.Build) < newest }
	if c.Role != ControlPlane || IsProvider(c.User) || !slices.ContainsFunc(builds, older) {
		return nil
	}
	lives := c.Lives()
	return slices.DeleteFunc(slices.Clone(builds), func(calls snapshot.BuildCalls) bool {
		life, release := lives[calls.Build], releaseOf(calls.Build)
		if release == 0 || release >= c.offers.at(life.To).Release.Minor {
			return true
		}
		for other, otherLife := range lives {
			if releaseOf(other) > release && TookOver(otherLife, life) {
				return true
			}
		}
		return false
	})
}

// releaseOf reads the Kubernetes release in an agent such as "kube-proxy/v1.20.15 (linux/amd64)". It is zero if there is none.
func releaseOf(build snapshot.Build) snapshot.Minor {
	_, version, _ := strings.Cut(build.UserAgent, "/")
	release, _ := snapshot.ParseMinor(version)
	return release
}

// ownBuilds tells this program's builds from those of its namesakes.
//
// The first release sent nothing but its name and version. Such a build is known by what
// it does: every look at a cluster reads the CRDs, and nothing is ever written.
func ownBuilds(all []snapshot.BuildCalls) map[snapshot.Build]bool {
	own, writes := map[snapshot.Build]bool{}, map[snapshot.Build]bool{}
	for _, calls := range all {
		if calls.Build.Client().Agent != snapshot.OwnAgent {
			continue
		}
		bare := !strings.Contains(calls.Build.UserAgent, " ")
		readsCRDs := calls.API.Resource == "customresourcedefinitions"
		writes[calls.Build] = writes[calls.Build] || calls.Verbs&snapshot.Writes != 0
		own[calls.Build] = (own[calls.Build] || calls.Build.IsOwn() || bare && readsCRDs) && !writes[calls.Build]
	}
	return own
}

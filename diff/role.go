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

// Agent is the product in this program's user agent.
const Agent = "recorder"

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
	// systemUsers can be held by workloads and administrators too, so they count only with a component's agent.
	systemUsers = []string{
		"system:serviceaccount:kube-system:", "system:serviceaccount:openshift-", "kube-apiserver", "kubelet", "masterclient",
	}
	// providerUsers are held by a managed service alone, whatever program it runs under them.
	providerUsers = []string{
		"eks:", "aksService", "hcpService", "system:gke-", "system:addon-manager", "system:gcp-controller-manager",
		"system:clustermetrics", "system:managed-certificate-controller", "system:kubestore-collector",
	}
	// providerLabels mark the objects that a managed service applies and upgrades itself.
	providerLabels = []string{"eks.amazonaws.com/component", "components.gke.io/layer", "kubernetes.azure.com/managedby"}
)

// RoleOf returns the role that a client has by its identity alone.
func RoleOf(client snapshot.Client) Role {
	startsUser := func(prefix string) bool { return strings.HasPrefix(client.User, prefix) }
	system := slices.ContainsFunc(systemUsers, startsUser) || startsUser("system:") && !startsUser("system:serviceaccount:")
	switch {
	case client.Agent == Agent:
		return Recorder
	case system && IsComponent(client.Agent), slices.ContainsFunc(providerUsers, startsUser):
		return ControlPlane
	}
	return ""
}

// IsComponent reports whether an agent or field manager is a part of Kubernetes.
func IsComponent(agent string) bool { return slices.Contains(components, agent) }

// IsProviderObject reports whether a managed service owns an object.
func IsProviderObject(labels snapshot.Labels) bool {
	return labels.Get("addonmanager.kubernetes.io/mode") == "Reconcile" ||
		slices.ContainsFunc(providerLabels, func(key string) bool { return labels.Get(key) != "" })
}

// SameProgram reports whether a field manager's name is the one that an agent writes under.
// kubectl adds the command to its name, as in kubectl-client-side-apply.
func SameProgram(manager, agent string) bool {
	return strings.EqualFold(manager, agent) || agent == "kubectl" && strings.HasPrefix(manager, "kubectl-")
}

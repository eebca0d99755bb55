package main

// source says where an operator's makers keep its CRDs.
type source struct {
	name string
	// repository is OWNER/NAME on GitHub.
	repository      string
	credit, license string
	// since is the first release to read, and tagPrefix what stands before a release's number in its tag.
	since, tagPrefix string
	// strayTags look like releases, and are out of sequence with the real ones.
	strayTags []string
	// pins is a file that names releases of other repositories. If it is set, the CRDs are read from those.
	pins string
	// groups, with their subgroups, are the operator's own. CRDs that it only bundles are left out.
	groups []string
	// channels are the sets of CRDs to choose from. The one that serves the most comes first.
	channels []channel
	// charts are the Helm charts whose appVersion is the operator's release.
	charts []string
}

type channel struct {
	name string
	// paths are globs of the CRD files, wherever any release has kept them.
	paths []string
}

// onlyChannel is for the usual operator, which has one set of CRDs.
func onlyChannel(paths ...string) []channel { return []channel{{paths: paths}} }

const apache = "Apache-2.0"

var sources = []source{
	{
		name: "argo-cd", repository: "argoproj/argo-cd",
		credit: "The Argo Authors", license: apache,
		since: "2.0", tagPrefix: "v",
		groups:   []string{"argoproj.io"},
		channels: onlyChannel("manifests/crds/*.yaml"),
		charts:   []string{"argo-cd"},
	},
	{
		name: "argo-rollouts", repository: "argoproj/argo-rollouts",
		credit: "The Argo Authors", license: apache,
		since: "1.0", tagPrefix: "v",
		groups:   []string{"argoproj.io"},
		channels: onlyChannel("manifests/crds/*.yaml"),
		charts:   []string{"argo-rollouts"},
	},
	{
		name: "aws-load-balancer-controller", repository: "kubernetes-sigs/aws-load-balancer-controller",
		credit: "The Kubernetes Authors", license: apache,
		since: "2.2", tagPrefix: "v",
		groups:   []string{"k8s.aws"},
		channels: onlyChannel("helm/aws-load-balancer-controller/crds/*.yaml"),
		charts:   []string{"aws-load-balancer-controller"},
	},
	{
		name: "cert-manager", repository: "cert-manager/cert-manager",
		credit: "The cert-manager Authors", license: apache,
		since: "1.2", tagPrefix: "v",
		groups:   []string{"cert-manager.io"},
		channels: onlyChannel("deploy/crds/*.yaml"),
		charts:   []string{"cert-manager"},
	},
	{
		name: "cilium", repository: "cilium/cilium",
		credit: "The Cilium Authors", license: apache,
		since: "1.12", tagPrefix: "v",
		groups:   []string{"cilium.io"},
		channels: onlyChannel("pkg/k8s/apis/cilium.io/client/crds/**/*.yaml"),
		charts:   []string{"cilium"},
	},
	{
		name: "cloudnative-pg", repository: "cloudnative-pg/cloudnative-pg",
		credit: "The CloudNativePG Contributors", license: apache,
		since: "1.15", tagPrefix: "v",
		groups:   []string{"cnpg.io"},
		channels: onlyChannel("config/crd/bases/*.yaml"),
		charts:   []string{"cloudnative-pg"},
	},
	{
		name: "cluster-api", repository: "kubernetes-sigs/cluster-api",
		credit: "The Kubernetes Authors", license: apache,
		since: "0.4", tagPrefix: "v",
		groups: []string{"cluster.x-k8s.io"},
		channels: onlyChannel(
			"config/crd/bases/*.yaml",
			"core/config/crd/bases/*.yaml",
			"bootstrap/kubeadm/config/crd/bases/*.yaml",
			"controlplane/kubeadm/config/crd/bases/*.yaml",
		),
	},
	{
		name: "contour", repository: "projectcontour/contour",
		credit: "The Project Contour Authors", license: apache,
		since: "1.15", tagPrefix: "v",
		groups:   []string{"projectcontour.io"},
		channels: onlyChannel("examples/contour/01-crds.yaml"),
		charts:   []string{"contour"},
	},
	{
		name: "crossplane", repository: "crossplane/crossplane",
		credit: "The Crossplane Authors", license: apache,
		since: "1.4", tagPrefix: "v",
		groups:   []string{"crossplane.io"},
		channels: onlyChannel("cluster/crds/*.yaml"),
		charts:   []string{"crossplane"},
	},
	{
		name: "external-secrets", repository: "external-secrets/external-secrets",
		credit: "The External Secrets Authors", license: apache,
		since: "0.3", tagPrefix: "v",
		groups:   []string{"external-secrets.io"},
		channels: onlyChannel("deploy/crds/*.yaml"),
		charts:   []string{"external-secrets"},
	},
	{
		name: "external-snapshotter", repository: "kubernetes-csi/external-snapshotter",
		credit: "The Kubernetes Authors", license: apache,
		since: "3.0", tagPrefix: "v",
		groups:   []string{"snapshot.storage.k8s.io", "groupsnapshot.storage.k8s.io"},
		channels: onlyChannel("client/config/crd/*.yaml"),
		charts:   []string{"snapshot-controller"},
	},
	{
		name: "flux", repository: "fluxcd/flux2",
		credit: "The Flux Authors", license: apache,
		since: "0.28", tagPrefix: "v", pins: "manifests/crds/kustomization.yaml",
		groups:   []string{"fluxcd.io"},
		channels: onlyChannel("config/crd/bases/*.yaml"),
		charts:   []string{"flux2"},
	},
	{
		name: "gatekeeper", repository: "open-policy-agent/gatekeeper",
		credit: "The Gatekeeper Authors", license: apache,
		since: "3.5", tagPrefix: "v",
		groups:   []string{"gatekeeper.sh"},
		channels: onlyChannel("charts/gatekeeper/crds/*.yaml"),
		charts:   []string{"gatekeeper"},
	},
	{
		name: "gateway-api", repository: "kubernetes-sigs/gateway-api",
		credit: "The Kubernetes Authors", license: apache,
		since: "0.5", tagPrefix: "v", strayTags: []string{"v0.15.25"},
		groups: []string{"gateway.networking.k8s.io", "gateway.networking.x-k8s.io"},
		channels: []channel{
			{name: "experimental", paths: []string{"config/crd/experimental/*.yaml"}},
			{name: "standard", paths: []string{"config/crd/standard/*.yaml"}},
		},
	},
	{
		name: "grafana-operator", repository: "grafana/grafana-operator",
		credit: "The Grafana Operator Authors", license: apache,
		since: "4.0", tagPrefix: "v",
		groups:   []string{"integreatly.org"},
		channels: onlyChannel("config/crd/bases/*.yaml"),
		charts:   []string{"grafana-operator"},
	},
	{
		name: "istio", repository: "istio/api",
		credit: "The Istio Authors", license: apache,
		since:    "1.10",
		groups:   []string{"istio.io"},
		channels: onlyChannel("kubernetes/customresourcedefinitions.gen.yaml"),
		charts:   []string{"base", "istiod"},
	},
	{
		name: "karpenter", repository: "aws/karpenter-provider-aws",
		credit: "Amazon.com, Inc. and the Karpenter Authors", license: apache,
		since: "0.19", tagPrefix: "v",
		groups:   []string{"karpenter.sh", "karpenter.k8s.aws"},
		channels: onlyChannel("pkg/apis/crds/*.yaml"),
		charts:   []string{"karpenter", "karpenter-crd"},
	},
	{
		name: "keda", repository: "kedacore/keda",
		credit: "The KEDA Authors", license: apache,
		since: "2.5", tagPrefix: "v", // before that, its CRDs are valid only once they are patched
		groups:   []string{"keda.sh"},
		channels: onlyChannel("config/crd/bases/*.yaml"),
		charts:   []string{"keda"},
	},
	{
		name: "knative-serving", repository: "knative/serving",
		credit: "The Knative Authors", license: apache,
		since: "1.0", tagPrefix: "knative-v",
		groups:   []string{"serving.knative.dev", "autoscaling.internal.knative.dev"},
		channels: onlyChannel("config/core/300-resources/*.yaml"),
	},
	{
		name: "kueue", repository: "kubernetes-sigs/kueue",
		credit: "The Kubernetes Authors", license: apache,
		since: "0.1", tagPrefix: "v",
		groups:   []string{"kueue.x-k8s.io"},
		channels: onlyChannel("config/crd/bases/*.yaml", "config/components/crd/bases/*.yaml"),
		charts:   []string{"kueue"},
	},
	{
		name: "kyverno", repository: "kyverno/kyverno",
		credit: "The Kyverno Authors", license: apache,
		since: "1.6", tagPrefix: "v", strayTags: []string{"v1.15.20"},
		groups:   []string{"kyverno.io"},
		channels: onlyChannel("config/crds/**/*.yaml"),
		charts:   []string{"kyverno"},
	},
	{
		name: "longhorn", repository: "longhorn/longhorn",
		credit: "The Longhorn Authors", license: apache,
		since: "1.2", tagPrefix: "v",
		groups:   []string{"longhorn.io"},
		channels: onlyChannel("deploy/longhorn.yaml"),
		charts:   []string{"longhorn"},
	},
	{
		name: "metallb", repository: "metallb/metallb",
		credit: "The MetalLB Authors", license: apache,
		since: "0.13", tagPrefix: "v",
		groups:   []string{"metallb.io"},
		channels: onlyChannel("config/manifests/metallb-native.yaml"),
		charts:   []string{"metallb"},
	},
	{
		name: "opentelemetry-operator", repository: "open-telemetry/opentelemetry-operator",
		credit: "The OpenTelemetry Authors", license: apache,
		since: "0.80", tagPrefix: "v",
		groups:   []string{"opentelemetry.io"},
		channels: onlyChannel("config/crd/bases/*.yaml"),
		charts:   []string{"opentelemetry-operator"},
	},
	{
		name: "prometheus-operator", repository: "prometheus-operator/prometheus-operator",
		credit: "The prometheus-operator Authors", license: apache,
		since: "0.57", tagPrefix: "v",
		groups: []string{"monitoring.coreos.com"},
		channels: []channel{
			{name: "full", paths: []string{"example/prometheus-operator-crd-full/*.yaml"}},
			{name: "standard", paths: []string{"example/prometheus-operator-crd/*.yaml"}},
		},
		charts: []string{"kube-prometheus-stack", "prometheus-operator-crds"},
	},
	{
		name: "rook", repository: "rook/rook",
		credit: "The Rook Authors", license: apache,
		since: "1.8", tagPrefix: "v",
		groups:   []string{"rook.io"},
		channels: onlyChannel("deploy/examples/crds.yaml"),
		charts:   []string{"rook-ceph"},
	},
	{
		name: "secrets-store-csi-driver", repository: "kubernetes-sigs/secrets-store-csi-driver",
		credit: "The Kubernetes Authors", license: apache,
		since: "0.1", tagPrefix: "v",
		groups:   []string{"secrets-store.csi.x-k8s.io"},
		channels: onlyChannel("config/crd/bases/*.yaml"),
		charts:   []string{"secrets-store-csi-driver"},
	},
	{
		name: "strimzi", repository: "strimzi/strimzi-kafka-operator",
		credit: "The Strimzi Authors", license: apache,
		since:    "0.23",
		groups:   []string{"strimzi.io"},
		channels: onlyChannel("install/cluster-operator/*-Crd-*.yaml"),
		charts:   []string{"strimzi-kafka-operator"},
	},
	{
		name: "tekton-pipelines", repository: "tektoncd/pipeline",
		credit: "The Tekton Authors", license: apache,
		since: "0.41", tagPrefix: "v",
		groups:   []string{"tekton.dev"},
		channels: onlyChannel("config/300-*.yaml", "config/300-crds/*.yaml"),
	},
	{
		name: "traefik", repository: "traefik/traefik",
		credit: "Containous SAS and Traefik Labs", license: "MIT",
		since: "2.7", tagPrefix: "v",
		groups:   []string{"traefik.io", "traefik.containo.us"},
		channels: onlyChannel("docs/content/reference/dynamic-configuration/kubernetes-crd-definition-v1.yml"),
		charts:   []string{"traefik"},
	},
	{
		name: "velero", repository: "vmware-tanzu/velero",
		credit: "The Velero Contributors", license: apache,
		since: "1.7", tagPrefix: "v",
		groups:   []string{"velero.io"},
		channels: onlyChannel("config/crd/{v1,v2alpha1}/bases/*.yaml"),
		charts:   []string{"velero"},
	},
}

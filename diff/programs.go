package diff

import (
	"slices"
	"strings"

	"recorder/snapshot"
)

// The names are user agents' products and field managers, in lower case.
var (
	// browsingTools turn a bare resource name into a version by asking discovery.
	browsingTools = []string{"kubectl", "kubectl.exe", "oc", "oc.exe", "k9s"}
	// deployingTools call the versions that their manifests name.
	deployingTools = []string{"helm", "helm.exe", "kustomize", "kapp", "terraform", "hashicorp", "pulumi-kubernetes"}
	// webTools call the URL that they are given.
	webTools = []string{"curl", "wget", "mozilla"}
	// defaultNames are what libraries send, and what project templates call a binary.
	defaultNames = []string{
		"", "unknown", "manager", "controller-manager", "controller", "main",
		"go-http-client", "openapi-generator", "swagger-codegen", "python", "python-requests", "python-urllib", "python-urllib3",
		"python-httpx", "kopf", "java", "okhttp", "fabric8-kubernetes-client", "kubernetes java client", "vert.x-webclient",
		"node", "node-fetch", "axios", "undici", "ruby", "rest-client",
	}
)

func isAmong(name string, lists ...[]string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(lists, func(list []string) bool { return slices.Contains(list, name) })
}

// IsGeneralTool reports whether a program calls whatever its input says, so that one call says nothing of the next.
func IsGeneralTool(name string) bool { return isAmong(name, browsingTools, deployingTools, webTools) }

// IsStockName reports whether unrelated programs share an agent or a field manager's name, so that it identifies nobody.
func IsStockName(name string) bool { return isAmong(name, defaultNames, webTools) }

// Program gives one name to a program's agent and to the field managers that it writes as.
// kubectl adds the command to its name, as in kubectl-client-side-apply.
func Program(name string) string {
	name = strings.TrimSuffix(strings.ToLower(snapshot.ManagerName(name)), ".exe")
	if strings.HasPrefix(name, "kubectl-") {
		return "kubectl"
	}
	return name
}

// SameProgram reports whether a field manager's name is one that an agent writes under.
func SameProgram(manager, agent string) bool { return Program(manager) == Program(agent) }

package snapshot

// ManagerName is the field manager that a program writes as today, given its agent or a manager of its past.
// Argo CD calls under one name and writes under another, and its early releases wrote under the first.
func ManagerName(name string) string {
	if name == "argocd-application-controller" {
		return "argocd-controller"
	}
	return name
}

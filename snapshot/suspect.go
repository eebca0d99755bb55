package snapshot

// Suspect is a service account whose roles allow some calls. Nothing shows that it made them.
type Suspect struct {
	// The name is "*" for every account of the namespace, and the namespace too for every account of the cluster.
	ObjectName
	// Verbs are those of the calls that it may make.
	Verbs []string `json:"verbs"`
	// Roles allow them, as KIND/NAME.
	Roles []string `json:"roles"`
	// Wildcard is set if none of the roles names the resource or its group.
	Wildcard  bool       `json:"wildcard,omitempty"`
	Workloads []Workload `json:"workloads,omitempty"`
}

// Workload is something that runs pods, in its service account's namespace.
type Workload struct {
	Kind   string   `json:"kind"`
	Name   string   `json:"name"`
	Images []string `json:"images"`
}

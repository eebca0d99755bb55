package snapshot

// Reference is a place inside an object that names another kind, at a version.
type Reference struct {
	Type
	// Path is where, such as spec.paramKind.
	Path string `json:"path"`
	// Line is zero for a live object.
	Line int `json:"line,omitempty"`
}

// The references that Kubernetes itself follows.
const (
	ParamKindPath   = "spec.paramKind"
	ScaleTargetPath = "spec.scaleTargetRef"
)

// Referrer is a live policy or autoscaler, with the reference that Kubernetes follows.
type Referrer struct {
	Holder ResourceID `json:"holder"`
	ObjectName
	Labels    Labels    `json:"labels,omitempty"`
	ManagedBy ManagedBy `json:"managedBy,omitzero"`
	To        Reference `json:"to"`
}

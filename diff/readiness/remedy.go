package readiness

import "recorder/snapshot"

// The remedies of steps.
const (
	// WaiveOnceStopped is for calls that nothing but time would clear.
	WaiveOnceStopped snapshot.Remedy = "waive-once-stopped"
	// CompareWithSwitchedOn is to judge against a cluster that has an optional version switched on.
	CompareWithSwitchedOn snapshot.Remedy = "compare-with-switched-on"
	// FindCaller is to read an audit log, and list the clients of the finding's resource.
	FindCaller snapshot.Remedy = "find-caller"
	// LongerWindow is to judge again with calls from further back.
	LongerWindow snapshot.Remedy = "longer-window"
)

// The remedies of gaps.
const (
	// CheckNamespace is for a namespace that was asked for and not found.
	CheckNamespace snapshot.Remedy = "check-namespace"
	// ReadContents is to look at the cluster itself, for contents that no history holds.
	ReadContents snapshot.Remedy = "read-contents"
	// TryContents is for objects that could not be read or judged even so.
	TryContents snapshot.Remedy = "try-contents"
	// CheckOwner and CheckOwnerLabel are for an owner, and a label for owners, that nothing has.
	CheckOwner      snapshot.Remedy = "check-owner"
	CheckOwnerLabel snapshot.Remedy = "check-owner-label"
	// NewerLifecycle is for a target beyond the lifecycle data.
	NewerLifecycle snapshot.Remedy = "newer-lifecycle"
)

// Package audit tallies Kubernetes audit logs: who called which version of which
// resource, and when.
//
// It reads what kube-apiserver writes and what EKS, GKE, AKS and OpenShift export,
// and tells them apart by their content. However the bytes arrive, they take one way:
//
//	frame    unpack the text, and find the records in it
//	decoder  turn each record into events, and each event into a call
//	Reading  count the calls in batches, and hold them back until all input has proved sound
//	Intake   refuse a second cluster, and say what time each Log accounts for
//
// Request and response bodies are checked for syntax and never kept or quoted.
package audit

// Package audit tallies Kubernetes audit logs: who called which version of which
// resource, and when.
//
// It reads what kube-apiserver writes and what EKS, GKE, AKS and OpenShift export,
// and tells them apart by their content. The bytes pass through these steps:
//
//	open     undo gzip and byte-order marks
//	source   cut the text into chunks that can be parsed in parallel
//	parser   find the records in a chunk, and the event in each
//	batch    count the events in a snapshot.Tally
//	spool    hold full batches back until every input has proved sound
//
// Request and response bodies are checked for syntax and never kept or quoted.
package audit

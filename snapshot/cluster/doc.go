// Package cluster reads from a Kubernetes API server. It sends nothing but GET.
//
// It parses discovery itself, because client-go's discovery client drops the
// versions of an aggregated API that is down, which would look like a removal.
package cluster

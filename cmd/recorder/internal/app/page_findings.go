package app

import (
	"slices"

	"recorder/diff/readiness"
	"recorder/snapshot"
)

// callFindings are the findings on calls.
type callFindings map[callKey]*readiness.Finding

// callKey has no subject for calls that name no caller.
type callKey struct{ subject, apiVersion, resource string }

func findingsOnCalls(findings []readiness.Finding) callFindings {
	found := callFindings{}
	// Backwards, so that the worst of two with one key stays.
	for i := range slices.Backward(findings) {
		switch f := &findings[i]; f.Rule {
		case readiness.ClientCalls, readiness.FailingCalls:
			found[callKey{f.Subject, f.API, f.Resource}] = f
		case readiness.UnattributedCalls:
			found[callKey{"", f.API, f.Resource}] = f
		}
	}
	return found
}

func (c callFindings) of(client snapshot.Client, api snapshot.API) *readiness.Finding {
	key := callKey{"", api.GroupVersion().String(), api.Resource}
	if client != unnamed {
		key.subject = readiness.ClientSubject(client)
	}
	return c[key]
}

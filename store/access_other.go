//go:build !unix

package store

// inheritAccess has nothing to do where a new file takes its folder's access list.
func inheritAccess(_, _ string) error { return nil }

// Package plan turns the findings of an upgrade into stages: upgrades that can each be made
// in one go, with what must be done before, during and after each. It does no I/O.
//
// [Route] chooses the stops, and [Make] judges each in turn, on the cluster as the earlier ones leave it.
// It knows no rule by name: all that it needs is in a finding's steps.
package plan

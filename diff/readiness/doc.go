// Package readiness answers "what breaks if I upgrade?".
//
// Every target is a surface: a Kubernetes release, new CRDs or another cluster turn
// today's surface into a future one. Each rule, in a file of its own, joins what that
// future no longer serves with one kind of evidence. A blocker is something that
// would really break; a false alarm costs as much trust as a miss.
package readiness

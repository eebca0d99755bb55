// Package readiness answers "what breaks if I upgrade?".
//
// Every target is a surface: a Kubernetes release, new CRDs or another cluster turn
// today's surface into a future one. Assess first builds an index of both surfaces and
// the evidence, in which each call is attributed to a client or an object. Each rule, in
// a file of its own, is a function from that index to findings. A blocker is something
// that would really break; a false alarm costs as much trust as a miss.
package readiness

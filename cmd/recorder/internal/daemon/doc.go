// Package daemon is `recorder run`. It is a set of tasks that each fail and recover alone:
//
//	observe, watch   keep the surface's history, and its gaps
//	scan             read objects, Helm and metrics now and then
//	audit            tally events from files, standard input and the webhook
//	commit           write what all intakes have tallied, in one transaction
//	report           turn the history into metrics
//	notify           post confirmed changes and new blockers
//	prune            drop old tallies
//
// The history is their only lasting state, so the process may be killed at any point.
package daemon

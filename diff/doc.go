// Package diff judges what package snapshot records: how two surfaces differ, and
// which clients a difference affects. It does no I/O and reads no clock, so a
// better judgement improves old history too.
package diff

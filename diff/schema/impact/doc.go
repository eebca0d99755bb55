// Package impact says what a new CRD does to the objects that exist, one object at a time.
//
// An object takes a route: it is decoded at the version in which it is stored, converted to the one at which
// a client writes it, validated there, and converted to the new storage version. Each stop prunes.
//
// Only violations come out. Nothing here keeps a body or quotes a value.
package impact

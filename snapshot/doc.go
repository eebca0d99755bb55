// Package snapshot holds the nouns of recorder: what a cluster serves (Surface),
// when it was seen (Timeline), who uses it (Evidence) and how far that is known
// (Coverage). It records facts and judges nothing; its subpackages are the places
// those facts come from.
package snapshot

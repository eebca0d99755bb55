package snapshot

// Remedy names what would close a gap or settle a finding. The program that shows it
// puts it into words, since only that program knows its own flags and commands.
// A package declares the remedies that it gives.
type Remedy string

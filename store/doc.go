// Package store keeps the history of one cluster in one bbolt file: an append-only
// log of its surface, tallies of its audit logs, and the newest record of each source.
//
// The file is open only for the length of a [View] or an [Update], so commands can
// work beside a daemon. Every record has a checksum and is reached from one that was
// checked before it, so damage gives [ErrDamaged] and never another answer.
// docs/file-format.md describes the file.
package store

package diff

import (
	"time"

	"recorder/diff/schema"
	"recorder/snapshot"
)

// Type is a kind of change.
type Type string

// The kinds of change.
const (
	Release           Type = "release"
	Unavailable       Type = "unavailable"
	Available         Type = "available"
	PreferredVersion  Type = "preferred-version"
	ResourceAdded     Type = "resource-added"
	ResourceRemoved   Type = "resource-removed"
	ResourceMoved     Type = "resource-moved"
	MostStableVersion Type = "most-stable-version"
	VersionRemoved    Type = "version-removed"
	VersionDeprecated Type = "version-deprecated"
	VersionAdded      Type = "version-added"
	StorageVersion    Type = "storage-version"
	StoredVersions    Type = "stored-versions"
	Subresources      Type = "subresources"
	Schema            Type = "schema"
	PrinterColumns    Type = "printer-columns"
)

// Change is one difference between two surfaces.
type Change struct {
	Type Type `json:"type"`
	// Time is that of the observation that first showed the change. Compare leaves it unset.
	Time     time.Time `json:"time,omitzero"`
	Group    string    `json:"group"`
	Resource string    `json:"resource"`
	Version  string    `json:"version"`
	From     string    `json:"from"`
	To       string    `json:"to"`
	Breaking bool      `json:"breaking"`
	// Replacement is the apiVersion to use instead of a removed or deprecated one.
	Replacement string `json:"replacement,omitempty"`
	// Details say what changed inside a version. When the most stable version moves,
	// they say how the new one differs from the old: the client's migration list.
	Details []schema.Change `json:"details,omitempty"`
	// Descriptions counts edits to documentation alone.
	Descriptions int `json:"descriptions,omitempty"`
	// Unconfirmed is set for a rollback that may yet turn out to be a flip of an upgrade.
	Unconfirmed bool    `json:"unconfirmed,omitempty"`
	Clients     []Usage `json:"clients"`
}

// ResourceID names the changed resource. Its name is empty for a change to a group or the release.
func (c Change) ResourceID() snapshot.ResourceID {
	return snapshot.ResourceID{Group: c.Group, Name: c.Resource}
}

// API is the changed version.
func (c Change) API() snapshot.API { return c.ResourceID().At(c.Version) }

// Minor reports whether the change is one that no client needs to know of.
func (c Change) Minor() bool {
	return !c.Breaking && (c.Type == Schema || c.Type == PrinterColumns)
}

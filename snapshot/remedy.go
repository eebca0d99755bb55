package snapshot

// Remedy names what would close a gap or settle a finding. The program that shows it
// puts it into words, since only that program knows its own flags and commands.
// A package declares the remedies that it gives.
type Remedy string

// The remedies for the gaps that any source can have.
const (
	// ReadAgain is for a source that was never read, or not lately.
	ReadAgain   Remedy = "read-again"
	MendUnread  Remedy = "mend-unread"
	GrantRights Remedy = "grant-rights"
	// WidenScope is for a record of fewer namespaces than the question is about.
	WidenScope Remedy = "widen-scope"
)

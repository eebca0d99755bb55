package impact

import (
	"cmp"
	"slices"
	"strings"

	"recorder/diff/schema/server"
)

// Outcome is what a new CRD does to one object.
type Outcome struct {
	// Losses are the values outside .status that are pruned.
	Losses []Loss
	// Refusals has the worst first.
	Refusals []Refusal
	// Touched are the fields that are pruned, refused or defaulted, in .status too.
	Touched []Touch
	// Unknown is why a part of the route could not be followed, for this object and its like.
	Unknown string
}

// Loss is a value that the schema of a version prunes.
type Loss struct {
	Field   server.Path
	Version string
	When    Moment
}

// Moment is the point on its route at which an object loses a value.
type Moment int

// The moments, the earliest and surest first.
const (
	// OnRead is as soon as the CRD is installed.
	OnRead Moment = iota
	// OnStore is at any write, which stores the object in the new storage version.
	OnStore
	// OnWrite is at a write at the version that a client of the object uses.
	OnWrite
	// IfStillStored is OnRead, for an object that has not been written since its version was the storage version.
	IfStillStored
)

// Refusal is a request on an object that the API server would refuse.
type Refusal struct {
	Request    Request
	Version    string
	Violations []server.Violation
}

// Request is a way to write an object.
type Request int

// The requests. A patch and a server-side apply only add a label.
const (
	Patch Request = iota
	Apply
	Create
)

// Frozen reports whether adding a label would be refused.
func (o *Outcome) Frozen() bool { return len(o.Refusals) > 0 && o.Refusals[0].Request != Create }

// Merge adds the outcome of the same object at another view.
func (o *Outcome) Merge(other Outcome) {
	for _, loss := range other.Losses {
		o.addLoss(loss)
	}
	for _, refusal := range other.Refusals {
		o.addRefusal(refusal)
	}
	for _, touch := range other.Touched {
		o.touch(touch.Keyword, touch.Path)
	}
	o.Unknown = cmp.Or(o.Unknown, other.Unknown)
}

// addLoss keeps the earliest loss of each field.
func (o *Outcome) addLoss(loss Loss) {
	o.touch("", loss.Field)
	path := server.AnyItem(loss.Field)
	if Within(path, ".status") {
		return
	}
	i := slices.IndexFunc(o.Losses, func(known Loss) bool { return Within(path, server.AnyItem(known.Field)) })
	switch {
	case i < 0:
		o.Losses = append(o.Losses, loss)
	case loss.When < o.Losses[i].When && path == server.AnyItem(o.Losses[i].Field):
		o.Losses[i] = loss
	}
}

func (o *Outcome) addRefusal(refusal Refusal) {
	if len(refusal.Violations) == 0 {
		return
	}
	for _, violation := range refusal.Violations {
		o.touch(violation.Keyword, violation.Field)
	}
	i, found := slices.BinarySearchFunc(o.Refusals, refusal, func(a, b Refusal) int {
		return cmp.Or(cmp.Compare(a.Request, b.Request), strings.Compare(a.Version, b.Version))
	})
	if found {
		o.Refusals[i].Violations = server.Merge(o.Refusals[i].Violations, refusal.Violations)
	} else {
		o.Refusals = slices.Insert(o.Refusals, i, refusal)
	}
}

func (o *Outcome) touch(keyword string, paths ...server.Path) {
	for _, path := range paths {
		if touch := (Touch{server.AnyItem(path), keyword}); !slices.Contains(o.Touched, touch) {
			o.Touched = append(o.Touched, touch)
		}
	}
}

// Within reports whether a path is another, or leads through it.
func Within(path, outer server.Path) bool {
	rest, found := strings.CutPrefix(path, outer)
	return found && (rest == "" || outer == "." || strings.ContainsAny(rest[:1], ".[{"))
}

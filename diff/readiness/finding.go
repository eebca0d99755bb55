package readiness

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"recorder/snapshot"
)

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	Blocker Severity = "blocker"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// AtLeast reports whether s is as severe as other, or more so.
func (s Severity) AtLeast(other Severity) bool { return s.rank() <= other.rank() }

func (s Severity) rank() int { return slices.Index([]Severity{Blocker, Warning, Info}, s) }

// Finding is one thing that an upgrade breaks, or seems to and does not.
type Finding struct {
	// ID is the same from run to run.
	ID        string   `json:"id"`
	Rule      Rule     `json:"rule"`
	Severity  Severity `json:"severity"`
	Subject   string   `json:"subject"`
	Namespace string   `json:"namespace"`
	Owner     string   `json:"owner"`
	ManagedBy string   `json:"managedBy"`
	// API and Replacement are apiVersions of Resource.
	API         string `json:"api"`
	Resource    string `json:"resource"`
	Replacement string `json:"replacement"`
	// ReplacementPending is set if the replacement arrives only with the target.
	ReplacementPending bool `json:"replacementPending,omitempty"`
	// LosesData is set if objects or their values are lost, which no rollback undoes.
	LosesData bool `json:"losesData,omitempty"`
	// Deprecation is set on a warning about a version that the target still serves. Its fix can wait.
	Deprecation bool `json:"-"`
	// Message says what will break. Findings with the same cause have the same message.
	Message  string `json:"message"`
	Evidence []Fact `json:"evidence"`
	// Counted is set for calls that only the request counters show.
	Counted *Counted `json:"counted,omitempty"`
	// Fix is Steps as text.
	Fix   string `json:"fix"`
	Steps []Step `json:"steps"`
	// Exemption is why something that looks like a blocker is none.
	Exemption string `json:"exemption,omitempty"`
	// Known is set if the baseline already had the finding.
	Known bool   `json:"known,omitempty"`
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`

	// replacementIsOff is set if the replacement is off by default, and no cluster shows that it is on.
	replacementIsOff bool
	// identity stands for the subject in the ID, where the subject holds something that changes.
	identity string
	// name is the subject's bare name, which globs may match too.
	name string
	// reach names further namespaces that the finding concerns.
	reach []string
	// objects are those that a finding on a whole CRD names, and objectOwners whose they are.
	objects      []snapshot.Object
	objectOwners map[string]bool
	// anyNamespace is set if it concerns all namespaces, or some that are not known.
	anyNamespace bool
	labels       []snapshot.Labels
	// anyOwner is set if the labels that would name the owner were not read.
	anyOwner bool
}

// LastingSubject is the subject without the line number of a manifest, which changes with any edit above it.
func (f *Finding) LastingSubject() string {
	if rest, found := strings.CutPrefix(f.Subject, f.File+":"); found && f.File != "" {
		return f.File + strings.TrimLeft(rest, "0123456789")
	}
	return f.Subject
}

// Fact is one piece of evidence.
type Fact struct {
	Source snapshot.Source `json:"source"`
	Detail string          `json:"detail"`
	Time   time.Time       `json:"time,omitzero"`
}

// exempt keeps the finding, as information, with the reason that it breaks nothing.
func (f *Finding) exempt(reason string) {
	f.Severity, f.Exemption, f.Steps = Info, reason, nil
}

func (f *Finding) finish() {
	key := strings.Join([]string{string(f.Rule), cmp.Or(f.identity, f.Subject), f.API, f.Resource}, "\x00")
	sum := sha256.Sum256([]byte(key))
	f.ID = hex.EncodeToString(sum[:6])
	f.Evidence, f.Steps = append([]Fact{}, f.Evidence...), append([]Step{}, f.Steps...)
	f.Fix = FixOf(f.Steps)
}

// compareFindings puts the worst first, and those with one cause together.
func compareFindings(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(a.Severity.rank(), b.Severity.rank()),
		cmp.Compare(a.API, b.API), cmp.Compare(a.Resource, b.Resource),
		cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Exemption, b.Exemption), cmp.Compare(a.Message, b.Message),
		cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.ID, b.ID),
	)
}

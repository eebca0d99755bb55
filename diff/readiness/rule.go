package readiness

// Rule names a way in which an upgrade breaks something.
type Rule string

// The rules that can block.
const (
	ClientCalls       Rule = "client-calls"
	FailingCalls      Rule = "failing-calls"
	ObjectWritten     Rule = "object-written"
	NoSuccessor       Rule = "no-successor"
	HelmRelease       Rule = "helm-release"
	Manifest          Rule = "manifest"
	AdmissionRule     Rule = "admission-rule"
	OwnerReference    Rule = "owner-reference"
	StoredVersion     Rule = "stored-version"
	ManagedFields     Rule = "managed-fields"
	UnattributedCalls Rule = "unattributed-calls"
)

// The rules that never block.
const (
	SchemaChange      Rule = "schema-change"
	Migration         Rule = "migration"
	NoConversion      Rule = "no-conversion"
	ConversionWebhook Rule = "conversion-webhook"
	CRDSize           Rule = "crd-size"
	UnusedWaiver      Rule = "unused-waiver"
)

// Summary says in one line what the rule looks for.
func (r Rule) Summary() string { return summaries[r] }

var summaries = map[Rule]string{
	ClientCalls:       "A client calls an API version that is going away",
	FailingCalls:      "A client's calls never worked, or already fail",
	ObjectWritten:     "An object was last written at an API version that is going away",
	NoSuccessor:       "Objects exist of a kind that no version will serve",
	HelmRelease:       "A Helm release holds an API version that is going away",
	Manifest:          "A manifest uses an API version that is going away",
	AdmissionRule:     "An admission rule names only API versions that are going away",
	OwnerReference:    "An owner reference names an API version that is going away",
	StoredVersion:     "A CRD drops a version in which objects may still be stored",
	ManagedFields:     "A custom resource's managedFields name a version that its CRD drops",
	UnattributedCalls: "Something unknown calls an API version that is going away",
	SchemaChange:      "A CRD version keeps its name and changes inside",
	Migration:         "A resource's most stable version moves to one with another schema",
	NoConversion:      "A CRD's versions differ in schema while its conversion is None",
	ConversionWebhook: "A CRD's conversion webhook fails",
	CRDSize:           "A CRD is near a size limit",
	UnusedWaiver:      "A waiver has expired, or matches nothing",
}

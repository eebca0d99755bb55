package readiness

import "recorder/snapshot"

// Rule names a way in which an upgrade breaks something.
type Rule string

// UnusedWaiver is about the user's policy and not the cluster, so it is not among the rules.
const UnusedWaiver Rule = "unused-waiver"

// rules give the same report in any order.
var rules = []rule{
	admissionRuleRule,
	chartOrderRule,
	clientCallsRule,
	conversionWebhookRule,
	crdDeletedRule,
	crdRefusedRule,
	crdSizeRule,
	failingCallsRule,
	helmOwnershipRule,
	helmReleaseRule,
	helmRollbackRule,
	managedFieldsRule,
	manifestInvalidRule,
	manifestRule,
	migrationRule,
	noConversionRule,
	noSuccessorRule,
	objectInvalidRule,
	objectPrunedRule,
	objectWrittenRule,
	offByDefaultRule,
	objectsLeftBehindRule,
	ownerReferenceRule,
	referenceRule,
	schemaChangeRule,
	storedVersionRule,
	unattributedCallsRule,
	unknownKindRule,
}

type rule struct {
	name    Rule
	summary string
	// find reads the index and changes nothing.
	find func(*index) result
}

// result is what a rule found, and what it needed and could not see. A gap keeps the verdict from being ready.
type result struct {
	findings []Finding
	gaps     []snapshot.Coverage
}

// Summary says in one line what the rule looks for. It is empty if there is no such rule.
func (r Rule) Summary() string {
	if r == UnusedWaiver {
		return "A waiver has expired, or matches nothing"
	}
	for _, rule := range rules {
		if rule.name == r {
			return rule.summary
		}
	}
	return ""
}

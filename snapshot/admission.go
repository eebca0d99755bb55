package snapshot

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AdmissionGroup holds webhook configurations, admission policies and their bindings.
const AdmissionGroup = "admissionregistration.k8s.io"

// AdmissionRule is one rule of a webhook, an admission policy or a policy's binding.
type AdmissionRule struct {
	// Holder and Name identify the object that has the rule; Webhook is the entry within it.
	Holder    ResourceID `json:"holder"`
	Name      string     `json:"name"`
	Webhook   string     `json:"webhook,omitempty"`
	Labels    Labels     `json:"labels,omitempty"`
	ManagedBy ManagedBy  `json:"managedBy,omitzero"`
	// Excludes is set for a policy's excludeResourceRules.
	Excludes bool `json:"excludes,omitempty"`
	// Equivalent is set if the rule also matches requests at the resource's other versions.
	Equivalent bool     `json:"equivalent,omitempty"`
	Groups     []string `json:"groups"`
	Versions   []string `json:"versions"`
	Resources  []string `json:"resources"`
	Operations []string `json:"operations"`
}

// admissionObject has the fields in which any version of a webhook configuration,
// admission policy or binding names resources.
type admissionObject struct {
	Type
	Metadata metav1.ObjectMeta
	Webhooks []struct {
		Name        string
		MatchPolicy string
		Rules       []resourceRule
	}
	Spec struct{ MatchConstraints, MatchResources resourceMatch }
}

type resourceMatch struct {
	MatchPolicy                         string
	ResourceRules, ExcludeResourceRules []resourceRule
}

type resourceRule struct{ APIGroups, APIVersions, Resources, Operations []string }

// AdmissionRulesOf reads the rules in the JSON of an object of the AdmissionGroup.
func AdmissionRulesOf(holder ResourceID, text []byte) ([]AdmissionRule, error) {
	var object admissionObject
	if err := json.Unmarshal(text, &object); err != nil {
		return nil, err
	}
	var all []AdmissionRule
	add := func(rule AdmissionRule, from []resourceRule) {
		rule.Holder, rule.Name = holder, object.Metadata.Name
		rule.Labels = LabelsOf(object.Metadata.Labels)
		rule.ManagedBy = ManagedByOf(object.Metadata.Labels, object.Metadata.Annotations)
		for _, r := range from {
			rule.Groups, rule.Versions, rule.Resources, rule.Operations = r.APIGroups, r.APIVersions, r.Resources, r.Operations
			all = append(all, rule)
		}
	}
	for _, webhook := range object.Webhooks {
		// Only a manifest can lack the policy, and only for v1beta1 webhooks is the default Exact.
		equivalent := webhook.MatchPolicy == "Equivalent" || webhook.MatchPolicy == "" && object.APIVersion.Version != "v1beta1"
		add(AdmissionRule{Webhook: webhook.Name, Equivalent: equivalent}, webhook.Rules)
	}
	for _, match := range []resourceMatch{object.Spec.MatchConstraints, object.Spec.MatchResources} {
		equivalent := match.MatchPolicy != "Exact"
		add(AdmissionRule{Equivalent: equivalent}, match.ResourceRules)
		add(AdmissionRule{Equivalent: equivalent, Excludes: true}, match.ExcludeResourceRules)
	}
	return all, nil
}

package objects

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

// admissionObject has the fields in which any version of a webhook configuration,
// admission policy or binding names resources.
type admissionObject struct {
	Metadata metav1.ObjectMeta
	Webhooks []struct {
		Name  string
		Rules []resourceRule
	}
	Spec struct{ MatchConstraints, MatchResources resourceMatch }
}

type resourceMatch struct{ ResourceRules, ExcludeResourceRules []resourceRule }

type resourceRule struct{ APIGroups, APIVersions, Resources, Operations []string }

func admissionRules(ctx context.Context, client *cluster.Client, surface snapshot.Surface, failures *cluster.Failures) []snapshot.AdmissionRule {
	var rules []snapshot.AdmissionRule
	for _, resource := range surface.Sorted() {
		if resource.Group != "admissionregistration.k8s.io" {
			continue
		}
		listing := cluster.Listing{API: resource.At(versionToList(surface, resource)), Accept: cluster.JSON}
		err := client.List(ctx, listing, func(item cluster.Item) error {
			var object admissionObject
			err := json.Unmarshal(item.Raw, &object)
			rules = append(rules, object.rules(resource.ResourceID)...)
			return err
		})
		if err != nil {
			failures.Add(resource.String(), err)
		}
	}
	return rules
}

func (o *admissionObject) rules(holder snapshot.ResourceID) []snapshot.AdmissionRule {
	var all []snapshot.AdmissionRule
	add := func(webhook string, excludes bool, rules []resourceRule) {
		for _, rule := range rules {
			all = append(all, snapshot.AdmissionRule{
				Holder: holder, Name: o.Metadata.Name, Webhook: webhook, Excludes: excludes,
				Labels:    snapshot.LabelsOf(o.Metadata.Labels),
				ManagedBy: snapshot.ManagedByOf(o.Metadata.Labels, o.Metadata.Annotations),
				Groups:    rule.APIGroups, Versions: rule.APIVersions, Resources: rule.Resources, Operations: rule.Operations,
			})
		}
	}
	for _, webhook := range o.Webhooks {
		add(webhook.Name, false, webhook.Rules)
	}
	for _, match := range []resourceMatch{o.Spec.MatchConstraints, o.Spec.MatchResources} {
		add("", false, match.ResourceRules)
		add("", true, match.ExcludeResourceRules)
	}
	return all
}

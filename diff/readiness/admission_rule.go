package readiness

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

// AdmissionRule is the name of a rule.
const AdmissionRule Rule = "admission-rule"

var admissionRuleRule = rule{AdmissionRule, "An admission rule names only API versions that are going away", findAdmissionRule}

// findAdmissionRule finds the webhooks and policies that match a resource today and will
// match nothing of it afterwards. matchPolicy: Equivalent is no help, since it only
// converts to versions that the server still has.
func findAdmissionRule(x *index) result {
	type guard struct {
		holder        snapshot.ResourceID
		name, webhook string
		excludes      bool
	}
	guards := map[guard][]snapshot.AdmissionRule{}
	for _, rule := range x.Evidence.Scan.Admission {
		key := guard{rule.Holder, rule.Name, rule.Webhook, rule.Excludes}
		guards[key] = append(guards[key], rule)
	}
	var findings []Finding
	for _, api := range x.upgrade.removed() {
		// A kind with no successor needs no guard.
		successor := x.upgrade.successor(api.ResourceID())
		if successor == nil {
			continue
		}
		subresources := x.Now.Resources[api.ResourceID()].Version(api.Version).Subresources
		for _, rules := range guards {
			if lost := lostRequests(rules, api, subresources, successor); len(lost) > 0 {
				findings = append(findings, admissionFinding(x, rules[0], api, lost))
			}
		}
	}
	return result{findings: findings}
}

// lostRequests lists the kinds of request, such as "CREATE cronjobs", that the rules
// match at api and at none of the successor's versions.
func lostRequests(rules []snapshot.AdmissionRule, api snapshot.API, subresources []string, successor *snapshot.Resource) []string {
	var lost []string
	for _, subresource := range append([]string{""}, subresources...) {
		for _, operation := range []string{"CREATE", "UPDATE", "DELETE"} {
			if subresource != "" && operation != "UPDATE" { // status, scale and approval are only updated
				continue
			}
			guarded := func(api snapshot.API) bool {
				return slices.ContainsFunc(rules, func(rule snapshot.AdmissionRule) bool {
					return matches(rule, api, subresource, operation)
				})
			}
			guardedAt := func(version string) bool { return guarded(successor.At(version)) }
			if guarded(api) && !slices.ContainsFunc(successor.Served(), guardedAt) {
				lost = append(lost, operation+" "+path.Join(api.Resource, subresource))
			}
		}
	}
	return lost
}

// matches follows the API server's rule matcher, in which "*" is any resource but no subresource.
func matches(rule snapshot.AdmissionRule, api snapshot.API, subresource, operation string) bool {
	has := func(list []string, value string) bool {
		return slices.Contains(list, "*") || slices.Contains(list, value)
	}
	return has(rule.Groups, api.Group) && has(rule.Versions, api.Version) && has(rule.Operations, operation) &&
		slices.ContainsFunc(rule.Resources, func(pattern string) bool {
			resource, sub, _ := strings.Cut(pattern, "/")
			return (resource == "*" || resource == api.Resource) && (sub == "*" || sub == subresource)
		})
}

func admissionFinding(x *index, rule snapshot.AdmissionRule, api snapshot.API, lost []string) Finding {
	consequence := "the rule silently stops matching, and these requests go unchecked"
	if rule.Excludes {
		consequence = "the exclusion silently stops matching, and the policy starts to apply"
	}
	f := x.upgrade.finding(AdmissionRule, api, consequence)
	holder := snapshot.Object{ObjectName: snapshot.ObjectName{Name: rule.Name}, Labels: rule.Labels, ManagedBy: rule.ManagedBy}
	f.about(liveObject{&holder, rule.Holder})
	f.identity = fmt.Sprint(f.Subject, " ", rule.Webhook, " ", rule.Excludes)
	where := "a rule"
	if rule.Webhook != "" {
		where = "webhook " + rule.Webhook
	}
	detail := fmt.Sprintf("%s matches %s at no version that remains", where, strings.Join(lost, ", "))
	f.Evidence = []Fact{{Source: snapshot.SourceObjects, Detail: detail}}
	// A rule may name a version before it is served, so there is no need to wait.
	add := Step{Do: fmt.Sprintf("Add %s to the rule, once whatever evaluates it understands that version", f.Replacement)}
	if rule.ManagedBy.Deployer != "" {
		add.Do += fmt.Sprintf(". Do it in %s.", rule.ManagedBy)
	} else {
		add.Do, add.Run = add.Do+":", kubectl("edit", rule.Holder, holder.ObjectName)
	}
	f.Steps = []Step{add}
	if diff.IsProviderObject(rule.Labels) {
		f.exempt(byControlPlane)
	} else if resource := x.Now.Resources[rule.Holder]; resource != nil && x.chart.holds(resource.Kind, holder.ObjectName) {
		f.exempt(byChart)
	}
	return f
}

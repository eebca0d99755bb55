package readiness

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"recorder/snapshot"
)

// AdmissionRule is the name of a rule.
const AdmissionRule Rule = "admission-rule"

var admissionRuleRule = rule{AdmissionRule, "An admission rule names only API versions that are going away", findAdmissionRule}

// findAdmissionRule finds the webhooks and policies that match a resource today and will match nothing of it afterwards.
func findAdmissionRule(x *index) result {
	var findings []Finding
	for _, lost := range lostMatches(x.upgrade, x.Evidence.Scan.Admission) {
		findings = append(findings, liveAdmissionFinding(x, lost))
	}
	for _, manifest := range x.manifests {
		for _, lost := range lostMatches(x.upgrade, manifest.Admission) {
			f := lost.finding(x.upgrade, snapshot.SourceManifests)
			f.aboutManifest(manifest)
			f.identity = lost.identity(f.identity)
			f.Steps = []Step{{Do: addToRule(f.Replacement) + "."}}
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}

// lostMatch is the requests on one API that a webhook, policy or binding stops matching.
type lostMatch struct {
	// rule is the first of its rules.
	rule     snapshot.AdmissionRule
	api      snapshot.API
	requests []string
}

func lostMatches(up *upgrade, rules []snapshot.AdmissionRule) []lostMatch {
	type guard struct {
		holder        snapshot.ResourceID
		name, webhook string
		excludes      bool
	}
	guards := map[guard][]snapshot.AdmissionRule{}
	for _, rule := range rules {
		key := guard{rule.Holder, rule.Name, rule.Webhook, rule.Excludes}
		guards[key] = append(guards[key], rule)
	}
	var all []lostMatch
	for _, rules := range guards {
		for _, api := range endingVersions(up, rules) {
			if requests := lostRequests(up, rules, api); len(requests) > 0 {
				all = append(all, lostMatch{rules[0], api, requests})
			}
		}
	}
	return all
}

// endingVersions lists the versions that the rules name, that can be matched today, and that the target does not serve.
// A kind with no successor needs no guard.
func endingVersions(up *upgrade, rules []snapshot.AdmissionRule) []snapshot.API {
	var apis []snapshot.API
	for _, surface := range []snapshot.Surface{up.Now, up.Future} {
		for id := range surface.Resources {
			for _, version := range namedVersions(rules, id.Group, up.Now.Resources[id]) {
				api := id.At(version)
				matchable := up.ServedToday(api) || rules[0].Equivalent && up.Now.Resources[id].Lists(version)
				if matchable && up.Standing(api).Breaks() && up.successor(id) != nil && !slices.Contains(apis, api) {
					apis = append(apis, api)
				}
			}
		}
	}
	return apis
}

// namedVersions spells out a wildcard as the versions that the resource serves.
func namedVersions(rules []snapshot.AdmissionRule, group string, resource *snapshot.Resource) []string {
	var versions []string
	for _, rule := range rules {
		switch {
		case !allows(rule.Groups, group):
		case slices.Contains(rule.Versions, "*"):
			versions = append(versions, resource.Served()...)
		default:
			versions = append(versions, rule.Versions...)
		}
	}
	return versions
}

// lostRequests lists the kinds of request, such as "CREATE cronjobs", that the rules match at api
// and at none of the successor's versions.
func lostRequests(up *upgrade, rules []snapshot.AdmissionRule, api snapshot.API) []string {
	successor := up.successor(api.ResourceID())
	subresources := up.Now.Resources[api.ResourceID()].Version(api.Version).Subresources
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
			// An equivalent match converts a request to any version that a CRD lists, served or not.
			guardedAt := func(version snapshot.Version) bool {
				return (version.Served || rules[0].Equivalent) && guarded(successor.At(version.Name))
			}
			if guarded(api) && !slices.ContainsFunc(successor.Versions, guardedAt) {
				lost = append(lost, operation+" "+path.Join(api.Resource, subresource))
			}
		}
	}
	return lost
}

func allows(list []string, value string) bool {
	return slices.Contains(list, "*") || slices.Contains(list, value)
}

// matches follows the API server's rule matcher, in which "*" is any resource but no subresource.
func matches(rule snapshot.AdmissionRule, api snapshot.API, subresource, operation string) bool {
	return allows(rule.Groups, api.Group) && allows(rule.Versions, api.Version) && allows(rule.Operations, operation) &&
		slices.ContainsFunc(rule.Resources, func(pattern string) bool {
			resource, sub, _ := strings.Cut(pattern, "/")
			return (resource == "*" || resource == api.Resource) && (sub == "*" || sub == subresource)
		})
}

// finding has no subject yet.
func (l lostMatch) finding(up *upgrade, source snapshot.Source) Finding {
	consequence := "the rule silently stops matching, and these requests go unchecked"
	if l.rule.Excludes {
		consequence = "the exclusion silently stops matching, and the policy starts to apply"
	}
	f := up.finding(AdmissionRule, l.api, consequence)
	where := "a rule"
	if l.rule.Webhook != "" {
		where = "webhook " + l.rule.Webhook
	}
	f.Evidence = []Fact{
		{Source: source, Detail: fmt.Sprintf("%s matches %s at no version that remains", where, strings.Join(l.requests, ", "))},
	}
	return f
}

func (l lostMatch) identity(holder string) string {
	return fmt.Sprint(holder, " ", l.rule.Webhook, " ", l.rule.Excludes)
}

// addToRule has no need to wait, since a rule may name a version before it is served.
func addToRule(replacement string) string {
	return fmt.Sprintf("Add %s to the rule, once whatever evaluates it understands that version", replacement)
}

func liveAdmissionFinding(x *index, lost lostMatch) Finding {
	rule := lost.rule
	holder := snapshot.Object{Name: rule.Name, Labels: rule.Labels, ManagedBy: rule.ManagedBy}
	f := lost.finding(x.upgrade, snapshot.SourceObjects)
	f.about(liveObject{&holder, rule.Holder})
	f.identity = lost.identity(f.Subject)
	add := Step{Do: addToRule(f.Replacement)}
	if rule.ManagedBy.Deployer != "" {
		add.Do += fmt.Sprintf(". Do it in %s.", rule.ManagedBy)
	} else {
		add.Do, add.Run = add.Do+":", kubectl("edit", rule.Holder, holder.ObjectName)
	}
	f.Steps = []Step{add}
	if resource := x.Now.Resources[rule.Holder]; resource != nil && x.chart.holds(resource.Kind, holder.ObjectName) {
		f.exempt(byChart) // and the chart's own form of it is judged
	}
	return f
}

package readiness

import (
	"cmp"
	"fmt"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

// ClientCalls is the name of a rule.
const ClientCalls Rule = "client-calls"

var clientCallsRule = rule{ClientCalls, "A client calls an API version that is going away", findClientCalls}

// findClientCalls finds the clients whose calls work today, at a version that is at risk.
func findClientCalls(x *index) result {
	var findings []Finding
	for _, use := range x.calls.uses {
		if !use.failsAlready(x.upgrade) {
			f := use.finding(x.upgrade, ClientCalls)
			use.soften(&f)
			findings = append(findings, f)
		}
	}
	return result{findings: findings}
}

// ClientSubject is the subject of the findings on a client's calls.
func ClientSubject(client snapshot.Client) string {
	return strings.TrimSpace(fmt.Sprintf("%s (%s)", client.User, cmp.Or(client.Agent, "no user agent")))
}

func (u use) finding(up *upgrade, rule Rule) Finding {
	f := up.finding(rule, u.api, "these calls will get 404")
	f.Subject = ClientSubject(u.client.Client)
	f.name = u.client.Agent
	if account, ok := serviceAccount(u.client.User); ok {
		f.Namespace = account.Namespace
	}
	for _, calls := range u.builds {
		f.Evidence = append(f.Evidence, describeCalls(calls))
		f.addReach(up, calls)
	}
	if u.note != "" {
		f.Evidence = append(f.Evidence, Fact{Source: u.builds[0].Source, Detail: u.note})
	}
	f.Steps = u.steps(&f)
	return f
}

func (u use) steps(f *Finding) []Step {
	change := f.change("the client", ", or upgrade it to a build that uses that version")
	if diff.IsGeneralTool(u.client.Agent) {
		change = f.change("the script or manifest behind these calls", "")
	}
	switch {
	case u.doubt != "":
		return []Step{change}
	case u.clearsAfter > 0:
		const wait = "It has since succeeded at the successor. If it has moved, this clears after %s more of log without these calls."
		return []Step{change, {Do: fmt.Sprintf(wait, snapshot.Span(u.clearsAfter))}}
	case diff.IsGeneralTool(u.client.Agent) || diff.IsStockName(u.client.Agent):
		return []Step{change, {Do: "Calls with no steady rhythm count until they leave the window.", Remedy: WaiveOnceStopped}}
	}
	return []Step{change}
}

// soften lowers a finding on calls that are exempt or in doubt.
func (u use) soften(f *Finding) {
	if u.exemption != "" {
		f.exempt(u.exemption)
	} else if u.doubt != "" && f.Severity == Blocker {
		f.Severity, f.Message = Warning, u.doubt
	}
}

func (u use) outcomes() snapshot.Outcomes { return diff.Sum(u.builds).Outcomes }

func describeCalls(calls snapshot.BuildCalls) Fact {
	count := snapshot.Count(calls.Requests, "request")
	if calls.Estimated {
		count = "about " + count
	}
	detail := fmt.Sprintf("%s (%s)", count, strings.Join(calls.Verbs.Names(), ", "))
	if calls.Build.UserAgent != "" {
		detail += " from " + calls.Build.UserAgent
	}
	if calls.Build.Workload != "" {
		detail += " in " + calls.Build.Workload
	}
	return Fact{calls.Source, detail, calls.To}
}

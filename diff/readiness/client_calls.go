package readiness

import (
	"cmp"
	"fmt"
	"strings"

	"recorder/diff"
	"recorder/snapshot"
)

// clientCalls finds the clients that call a version within the window.
func (a *assessment) clientCalls() []Finding {
	var findings []Finding
	for _, client := range a.clients {
		if client.Role == diff.Recorder {
			continue
		}
		for api, builds := range client.ByAPI {
			if !a.fateOf(api).matters() && !a.isNotFound(api, builds) {
				continue
			}
			exemption := a.exemption(client, api, builds)
			if exemption == "" && !neverWorked(diff.Sum(builds).Outcomes) {
				if builds = a.keepOwn(client, builds); len(builds) == 0 {
					continue
				}
			}
			if exemption == "" && a.migrated(client, builds) {
				exemption = "appears migrated: a later build calls the successor, and this one has been silent since"
			}
			f := a.callFinding(client, api, builds)
			if exemption != "" {
				f.exempt(exemption)
			}
			findings = append(findings, f)
		}
	}
	return findings
}

func (a *assessment) callFinding(client *diff.Client, api snapshot.API, builds []snapshot.BuildCalls) Finding {
	f := a.finding(ClientCalls, api, "these calls will get 404")
	f.Subject = strings.TrimSpace(fmt.Sprintf("%s (%s)", client.User, cmp.Or(client.Agent, "no user agent")))
	f.name = client.Agent
	if account, ok := serviceAccount(client.User); ok {
		f.Namespace = account.Namespace
	}
	for _, calls := range builds {
		f.Evidence = append(f.Evidence, describeCalls(calls))
		for _, touch := range calls.Touched {
			f.reach = append(f.reach, touch.Namespace)
		}
	}
	f.Steps = []Step{f.change("the client", ", or upgrade it to a build that uses that version")}
	if isGeneralTool(client.Agent) {
		f.Steps = []Step{
			f.change("the script or manifest behind these calls", ""),
			{Do: "The calls count until they leave the window. Once nothing will repeat them, waive the finding or shorten --since."},
		}
	}
	a.noteFailing(&f, api, diff.Sum(builds).Outcomes)
	return f
}

func describeCalls(calls snapshot.BuildCalls) Fact {
	count := snapshot.Count(calls.Requests, "request")
	if calls.Estimated {
		count = "about " + count
	}
	detail := fmt.Sprintf("%s (%s)", count, strings.Join(calls.Verbs.Names(), ", "))
	if calls.Build.UserAgent != "" {
		detail += " from " + calls.Build.UserAgent
	}
	return Fact{calls.Source, detail, calls.To}
}

// exemption says why all of a client's calls on an API will move without anyone's help.
func (a *assessment) exemption(client *diff.Client, api snapshot.API, builds []snapshot.BuildCalls) string {
	switch {
	case client.Role == diff.ControlPlane:
		return byControlPlane
	case a.chart.replacesUser(client.User):
		return byChart
	case diff.Sum(builds).Verbs&^snapshot.Reads == 0 && client.ReadsAsOffered(api):
		return "follows discovery: it reads most resources, each at the version offered first"
	}
	return ""
}

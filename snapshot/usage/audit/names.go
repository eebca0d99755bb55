package audit

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// maxName bounds every name that is kept, in bytes. Clients choose their user agents and URLs.
const maxName = 512

// bounded cuts a name to as much as clean needs to see.
func bounded(name string) string { return name[:min(len(name), maxName+utf8.UTFMax)] }

// clean makes a name short. The decoder has made it valid, with U+FFFD for each invalid byte.
func clean(name string) string {
	if len(name) > maxName {
		return strings.ToValidUTF8(name[:maxName], "") + "…"
	}
	return name
}

var (
	// perMachine are followed by the name of a node or a token.
	perMachine = []string{"system:node:", "system:bootstrap:", "system:ovn-node:", "system:multus:"}
	// generated matches an EC2 host name, and the session names that the AWS SDKs make up, in any user name.
	generated = regexp.MustCompile(`\b(ip-)\d+-\d+-\d+-\d+(?:\.[\w.-]*internal)?|\b((?:botocore-session|aws-go-sdk|aws-sdk-[a-z]+)-)\d+`)
	// runID matches the words of a session's name that differ from run to run: a UUID, a number or a hash.
	runID = regexp.MustCompile(`(?i)\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d+|[0-9a-f]{8,})\b|\d{6,}`)
)

// foldUser gives one name to identities that differ only by machine, token or run,
// which a cluster would otherwise mint without end.
func foldUser(user string) string {
	for _, prefix := range perMachine {
		if strings.HasPrefix(user, prefix) {
			return prefix + "*"
		}
	}
	if strings.HasPrefix(user, "system:serviceaccount:") {
		return user
	}
	user = generated.ReplaceAllString(user, "$1$2*")
	// A session that is named for a person stays that person's.
	session := strings.LastIndexByte(user, '/') + 1
	if strings.Contains(user[:session], ":assumed-role/") && !strings.Contains(user[session:], "@") {
		return user[:session] + runID.ReplaceAllString(user[session:], "*")
	}
	return user
}

// foldAgent drops the host from the agents of k3s and RKE2, which are CONTROLLER@HOST/VERSION (PLATFORM) k3s/COMMIT.
func foldAgent(agent string) string {
	product, rest, _ := strings.Cut(agent, "/")
	controller, _, hasHost := strings.Cut(product, "@")
	if hasHost && (strings.Contains(rest, ") k3s/") || strings.Contains(rest, ") rke2/")) {
		return controller + "@*/" + rest
	}
	return agent
}

// podNames are how controllers name their pods: a CronJob by the minute of its schedule since 1970, and a Deployment
// by a hash that has no digit under 4. Five random characters follow, for which a long name is cut to 58.
var podNames = []struct {
	kind    string
	pattern *regexp.Regexp
}{
	{"CronJob", regexp.MustCompile(`^([a-z0-9.-]+)-[23]\d{7}-[a-z0-9]{5}$`)},
	{"CronJob", regexp.MustCompile(`^([a-z0-9.-]{49,})-[23]\d{4,7}[a-z0-9]{5}$`)},
	{"Deployment", regexp.MustCompile(`^([a-z0-9.-]+)-[4-9bcdf]{7,10}-[a-z0-9]{5}$`)},
	{"Deployment", regexp.MustCompile(`^([a-z0-9.-]{47,})-[4-9bcdf]{5,10}[a-z0-9]{5}$`)},
}

// workloadOf names the CronJob or Deployment behind a pod. Other pods have none, since each
// run of a pipeline may have a new name, and would never show a rhythm.
func workloadOf(pod string) string {
	for _, form := range podNames {
		if match := form.pattern.FindStringSubmatch(pod); match != nil {
			return form.kind + " " + match[1]
		}
	}
	return ""
}

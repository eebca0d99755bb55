package audittest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	microseconds = "2006-01-02T15:04:05.000000Z"
	// ticks is how Azure writes times: seven digits at most, with no zeros at the end.
	ticks = "2006-01-02T15:04:05.9999999Z"
)

// object joins keys and their values, which are JSON already. It leaves out empty values.
func object(pairs ...string) string {
	var members []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" && pair[1] != `""` {
			members = append(members, `"`+pair[0]+`":`+pair[1])
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

func when(condition bool, value string) string {
	if condition {
		return value
	}
	return ""
}

func (e Event) cluster() string { return cmp.Or(e.Cluster, "prod") }

func (e Event) level() string { return quote(cmp.Or(when(e.Body != "", "Request"), "Metadata")) }

// logged is when the stage was reached.
func (e Event) logged() time.Time {
	switch {
	case e.Stage == RequestReceived:
		return e.Received
	case e.Stage == ResponseComplete && e.Verb == "watch":
		return e.Received.Add(7 * time.Minute)
	}
	return e.Received.Add(1200 * time.Microsecond)
}

// path is what follows the group in a URL.
func (e Event) path() string {
	return path.Join(e.API.Version, when(e.Object.Namespace != "", "namespaces/"+e.Object.Namespace),
		e.API.Resource, e.Object.Name, e.Subresource)
}

func (e Event) uri() string {
	if e.API.Resource == "" {
		return `"/apis/apps/v1?timeout=32s"`
	}
	root := cmp.Or(when(e.API.Group == "", "/api"), "/apis/"+e.API.Group)
	return quote(root + "/" + e.path() + when(e.Verb == "watch", "?allowWatchBookmarks=true&timeoutSeconds=420&watch=true"))
}

func (e Event) user() string {
	return object("username", quote(e.Build.User), "uid", `"474121b7-8770-4c32-a14e-1afae1b1741e"`,
		"groups", `["system:serviceaccounts","system:authenticated"]`,
		"extra", when(e.Pod != "", object("authentication.kubernetes.io/pod-name", "["+quote(e.Pod)+"]")))
}

func (e Event) objectRef() string {
	return when(e.API.Resource != "", object(
		"resource", quote(e.API.Resource), "namespace", quote(e.Object.Namespace), "name", quote(e.Object.Name),
		"apiGroup", quote(e.API.Group), "apiVersion", quote(e.API.Version), "subresource", quote(e.Subresource)))
}

func (e Event) status() string {
	return when(e.Code != 0, object("metadata", "{}", "code", fmt.Sprint(e.Code)))
}

func (e Event) annotations() string {
	return when(e.Stage != RequestReceived, object(
		"authorization.k8s.io/decision", `"allow"`,
		"authorization.k8s.io/reason", quote(`RBAC: allowed by ClusterRoleBinding "operators" of ClusterRole "edit"`),
		"k8s.io/deprecated", when(e.Deprecated, `"true"`)))
}

func native(e Event) string {
	return object(
		"kind", `"Event"`, "apiVersion", `"audit.k8s.io/v1"`, "level", e.level(), "auditID", quote(e.ID),
		"stage", quote(e.Stage), "requestURI", e.uri(), "verb", quote(e.Verb), "user", e.user(),
		"sourceIPs", `["192.0.2.7"]`, "userAgent", quote(e.Build.UserAgent), "objectRef", e.objectRef(),
		"responseStatus", e.status(), "requestObject", e.Body,
		"requestReceivedTimestamp", quote(e.Received.UTC().Format(microseconds)),
		"stageTimestamp", quote(e.logged().UTC().Format(microseconds)), "annotations", e.annotations())
}

// listItem is an event as the webhook sends it, without its type.
func listItem(e Event) string {
	return strings.Replace(native(e), `"kind":"Event","apiVersion":"audit.k8s.io/v1",`, "", 1)
}

const eksStream = `"kube-apiserver-audit-5f0c2b7e9d"`

func eksQueryEvent(e Event) string {
	millis := fmt.Sprint(e.logged().UnixMilli())
	return object("logStreamName", eksStream, "timestamp", millis, "message", quote(native(e)),
		"ingestionTime", millis, "eventId", quote(millis))
}

func eksExportLine(e Event) string {
	return e.logged().UTC().Format("2006-01-02T15:04:05.000Z ") + native(e)
}

func eksDelivery(e Event) string {
	return `{"messageType":"DATA_MESSAGE","owner":"111122223333","logGroup":` + quote("/aws/eks/"+e.cluster()+"/cluster") +
		`,"logStream":` + eksStream + `,"subscriptionFilters":["audit"],"logEvents":[`
}

func eksLogEvent(e Event) string {
	millis := fmt.Sprint(e.logged().UnixMilli())
	return object("id", quote(millis), "timestamp", millis, "message", quote(native(e)))
}

func gkeEntry(e Event) string {
	method, resource := "io.k8s."+e.Verb, "apis/apps/v1"
	if e.API.Resource != "" {
		group := cmp.Or(e.API.Group, "core")
		reversed := strings.Split(group, ".")
		slices.Reverse(reversed)
		if len(reversed) == 1 {
			reversed = []string{"io", "k8s", group}
		}
		method = strings.Join(append(reversed, e.API.Version, e.API.Resource+when(e.Subresource != "", "."+e.Subresource), e.Verb), ".")
		resource = group + "/" + e.path()
	}
	log := cmp.Or(when(slices.Contains([]string{"get", "list", "watch"}, e.Verb), "data_access"), "activity")
	grpc := map[int]string{401: "16", 403: "7", 404: "5", 409: "10"}[e.Code]
	return object(
		"insertId", quote(e.ID+e.Stage), "labels", e.annotations(),
		"logName", quote("projects/shop/logs/cloudaudit.googleapis.com%2F"+log),
		"operation", object("first", when(e.Stage != ResponseComplete, "true"), "id", quote(e.ID),
			"last", when(e.Stage == ResponseComplete, "true"), "producer", `"k8s.io"`),
		"protoPayload", object(
			"@type", `"type.googleapis.com/google.cloud.audit.AuditLog"`,
			"authenticationInfo", object("principalEmail", quote(e.Build.User)),
			"authorizationInfo", "["+object("granted", "true", "permission", quote(method), "resource", quote(resource))+"]",
			"methodName", quote(method), "request", e.Body,
			"requestMetadata", object("callerIp", `"192.0.2.7"`, "callerSuppliedUserAgent", quote(e.Build.UserAgent)),
			"resourceName", quote(resource), "serviceName", `"k8s.io"`, "status", when(e.Code != 0, object("code", grpc))),
		"receiveTimestamp", quote(e.logged().Add(time.Second).UTC().Format(time.RFC3339Nano)),
		"resource", object("labels",
			object("cluster_name", quote(e.cluster()), "location", `"europe-west1"`, "project_id", `"shop"`), "type", `"k8s_cluster"`),
		"timestamp", quote(e.Received.UTC().Format(time.RFC3339Nano)))
}

func (e Event) azureID() string {
	return "/subscriptions/0000/resourcegroups/shop/providers/microsoft.containerservice/managedclusters/" + e.cluster()
}

func aksRecord(e Event) string {
	return object(
		"category", `"kube-audit"`, "operationName", `"Microsoft.ContainerService/managedClusters/diagnosticLogs/Read"`,
		"properties", object("log", quote(native(e)+"\n"), "stream", `"stdout"`, "pod", `"kube-apiserver-6d5f"`),
		"resourceId", quote(strings.ToUpper(e.azureID())), "time", quote(e.logged().UTC().Format(ticks)))
}

func aksRow(e Event, column func(object string) string) string {
	return object(
		"Annotations", column(e.annotations()), "AuditId", quote(e.ID), "Level", e.level(), "ObjectRef", column(e.objectRef()),
		"RequestObject", column(e.Body), "RequestReceivedTime", quote(e.Received.UTC().Format(ticks)), "RequestUri", e.uri(),
		"ResponseStatus", column(e.status()), "SourceIps", column(`["192.0.2.7"]`), "Stage", quote(e.Stage),
		"StageReceivedTime", quote(e.logged().UTC().Format(ticks)), "Type", `"AKSAudit"`, "User", column(e.user()),
		"UserAgent", quote(e.Build.UserAgent), "Verb", quote(e.Verb), "_ResourceId", quote(e.azureID()))
}

func aksStringColumn(object string) string { return quote(cmp.Or(object, "None")) }

func aksDiagnosticsRow(e Event) string {
	return object("Category", `"kube-audit"`, "ResourceId", quote(strings.ToUpper(e.azureID())),
		"TimeGenerated", quote(e.logged().UTC().Format(ticks)), "Type", `"AzureDiagnostics"`, "log_s", quote(native(e)))
}

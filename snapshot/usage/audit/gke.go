package audit

import (
	"cmp"
	"net/http"
	"path"
	"strings"

	json "github.com/goccy/go-json"
)

// gkeEntry is what a Cloud Logging entry says in its own terms.
type gkeEntry struct {
	Payload   *gkePayload `json:"protoPayload"`
	InsertID  string      `json:"insertId"`
	LogName   string      `json:"logName"`
	Labels    annotations `json:"labels"`
	Operation struct {
		ID    string `json:"id"`
		First bool   `json:"first"`
		Last  bool   `json:"last"`
	} `json:"operation"`
	Resource struct {
		Labels struct {
			Project  string `json:"project_id"`
			Location string `json:"location"`
			Cluster  string `json:"cluster_name"`
		} `json:"labels"`
	} `json:"resource"`
}

type gkePayload struct {
	Service      string    `json:"serviceName"`
	Method       string    `json:"methodName"`
	ResourceName string    `json:"resourceName"`
	Caller       gkeCaller `json:"authenticationInfo"`
	Request      struct {
		UserAgent string `json:"callerSuppliedUserAgent"`
	} `json:"requestMetadata"`
	Status *status `json:"status"`
}

// gkeCaller has only a subject if it is a federated identity.
type gkeCaller struct {
	Email   string `json:"principalEmail"`
	Subject string `json:"principalSubject"`
}

// name leaves out the type that stands before the address in a subject, so that either member gives one name.
func (c gkeCaller) name() string {
	return cmp.Or(c.Email, strings.TrimPrefix(strings.TrimPrefix(c.Subject, "user:"), "serviceAccount:"))
}

// addGKE passes over the entries of other Google services.
func (d *decoder) addGKE(entry *gkeEntry, timestamp json.RawMessage) {
	payload := entry.Payload
	if payload.Service != "k8s.io" {
		return
	}
	dot := strings.LastIndexByte(payload.Method, '.')
	e := event{
		ID: cmp.Or(entry.Operation.ID, entry.InsertID), Verb: payload.Method[dot+1:], Received: timeText(timestamp),
		User: user{Name: payload.Caller.name()}, UserAgent: payload.Request.UserAgent, Annotations: entry.Labels,
	}
	if entry.Operation.First && !entry.Operation.Last {
		e.Stage = responseStarted
	}
	if payload.Status != nil {
		e.Status.Code = httpCode(payload.Status.Code)
	} else if e.finished() {
		e.Status.Code = http.StatusOK
	}
	// The method of a path such as /apis/apps/v1 is just "io.k8s.get".
	if dot > len("io.k8s") {
		e.Object = parseResourceName(payload.ResourceName)
	}
	labels := entry.Resource.Labels
	cluster := path.Join(labels.Project, labels.Location, labels.Cluster)
	d.add(&e, origin{shape: gkeShape, cluster: cluster, writeLog: strings.HasSuffix(entry.LogName, "activity")})
}

// parseResourceName reads GROUP/VERSION/[namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func parseResourceName(rest string) objectRef {
	next := func() (part string) {
		part, rest, _ = strings.Cut(rest, "/")
		return part
	}
	ref := objectRef{Group: next(), Version: next(), Resource: next(), Name: next(), Subresource: next()}
	if ref.Group == "core" {
		ref.Group = ""
	}
	ofNamespace := ref.Subresource == "" || ref.Subresource == "status" || ref.Subresource == "finalize"
	if ref.Resource == "namespaces" && !ofNamespace {
		ref.Namespace, ref.Resource, ref.Name, ref.Subresource = ref.Name, ref.Subresource, next(), next()
	}
	return ref
}

// httpCode undoes Google's mapping to gRPC codes, as far as outcomes differ.
func httpCode(grpc int) int {
	const ok, notFound, alreadyExists, permissionDenied, aborted, unauthenticated = 0, 5, 6, 7, 10, 16
	switch grpc {
	case ok:
		return http.StatusOK
	case alreadyExists, aborted:
		return http.StatusConflict
	case notFound:
		return http.StatusNotFound
	case permissionDenied:
		return http.StatusForbidden
	case unauthenticated:
		return http.StatusUnauthorized
	}
	return http.StatusInternalServerError
}

package cluster

import (
	"net/http"

	"recorder/snapshot"
)

// ServiceProxy gives the address of a service's port behind the API server's proxy, and the transport that
// reaches it. The transport adds the cluster's credentials to every request, so its user must follow no redirect.
// It answers any method but GET with 405 by itself.
func (c *Client) ServiceProxy(service snapshot.ObjectName, port string) (address string, transport http.RoundTripper) {
	proxy := c.server.JoinPath("/api/v1/namespaces", service.Namespace, "services", service.Name+":"+port, "proxy")
	return proxy.String(), onlyGet{c.http.Transport}
}

type onlyGet struct{ next http.RoundTripper }

func (t onlyGet) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case request.Method != http.MethodGet:
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: request}, nil
	case t.next == nil: // client-go leaves it out for plain HTTP
		return http.DefaultTransport.RoundTrip(request)
	}
	return t.next.RoundTrip(request)
}

package controlplane

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"recorder/snapshot"
)

// Content types for Do.
const (
	JSON       = "application/json"
	YAML       = "application/yaml"
	MergePatch = "application/merge-patch+json"
	JSONPatch  = "application/json-patch+json"
	ApplyPatch = "application/apply-patch+yaml"
)

// HarnessAgent is the user agent of this package's own calls, which it makes as Admin.
const HarnessAgent = "controlplane"

// Client makes exactly the calls that it is told to: no discovery, retries or rate limit.
type Client struct {
	http                  *http.Client
	url, token, userAgent string
}

// Client returns a client that calls this server as one of the fixed users.
func (s *APIServer) Client(user User, userAgent string) *Client {
	return &Client{http: s.http, url: s.URL(), token: s.credentials.tokens[user], userAgent: userAgent}
}

// StatusError is an answer other than 2xx.
type StatusError struct {
	Method, Path string
	Code         int
	Body         string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s %s: %d %s", e.Method, e.Path, e.Code, strings.TrimSpace(e.Body))
}

// StatusCode returns the code of a StatusError, and zero for any other error or none.
func StatusCode(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// Do sends one request and returns the whole body. The path may have a query.
func (c *Client) Do(ctx context.Context, method, path, contentType string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", c.userAgent)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = &StatusError{Method: method, Path: path, Code: response.StatusCode, Body: string(answer)}
	}
	return answer, err
}

// Get is Do for a GET.
func (c *Client) Get(ctx context.Context, path string) ([]byte, error) {
	return c.Do(ctx, http.MethodGet, path, "", nil)
}

func (c *Client) decode(ctx context.Context, path string, into any) error {
	body, err := c.Get(ctx, path)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// Served lists, in order, every resource at every version in legacy discovery, and fails
// if a group does not answer. It shares no code with the product's reader, which it checks.
func (s *APIServer) Served(ctx context.Context) ([]snapshot.API, error) {
	var groups metav1.APIGroupList
	if err := s.admin().decode(ctx, "/apis", &groups); err != nil {
		return nil, err
	}
	paths := map[string]snapshot.GroupVersion{"/api/v1": {Version: "v1"}}
	for _, group := range groups.Groups {
		for _, version := range group.Versions {
			paths["/apis/"+version.GroupVersion] = snapshot.GroupVersion{Group: group.Name, Version: version.Version}
		}
	}
	var served []snapshot.API
	for path, gv := range paths {
		var list metav1.APIResourceList
		if err := s.admin().decode(ctx, path, &list); err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				served = append(served, snapshot.API{Group: gv.Group, Version: gv.Version, Resource: resource.Name})
			}
		}
	}
	slices.SortFunc(served, snapshot.API.Compare)
	return served, nil
}

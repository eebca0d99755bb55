// Package prometheus reads the API servers' request counters from a Prometheus, or from a store that speaks its API.
package prometheus

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"k8s.io/client-go/transport"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

// Config says where a Prometheus is, and which of its series are this cluster's.
type Config struct {
	// Address is a URL, or NAMESPACE/SERVICE:PORT.
	Address string
	// Token is a bearer token. TokenFile holds one, and is read again as it changes.
	Token, TokenFile string
	// CAFile holds the authorities to trust, in place of the system's.
	CAFile string
	// Selector is label matchers in PromQL, such as cluster="prod".
	Selector string
}

// Mistakes in a Config.
var (
	ErrAddress          = errors.New("is neither an http or https URL nor NAMESPACE/SERVICE:PORT")
	ErrSelector         = errors.New("is not a list of label matchers")
	ErrProxyCredentials = errors.New("the API server's proxy passes on no token, and takes no CA")
)

var (
	serviceAddress = regexp.MustCompile(`^([a-z0-9-]+)/((?:https?:)?[a-z0-9-]+):([a-z0-9-]+)$`)
	matchers       = regexp.MustCompile(`^(\s*\w+\s*(=|!=|=~|!~)\s*("([^"\\]|\\.)*"|'([^'\\]|\\.)*')\s*(,|$))*$`)
)

// IsService reports whether the address needs a cluster to be reached.
func (c Config) IsService() bool { return serviceAddress.MatchString(c.Address) }

// Client reads one Prometheus.
type Client struct {
	api v1.API
	// name is the address without any credentials.
	name     string
	proxied  bool
	selector string
}

// New connects lazily. The cluster may be nil, unless the address is a service.
func New(config Config, through *cluster.Client) (*Client, error) {
	client := &Client{name: config.Address, proxied: config.IsService()}
	client.selector = strings.Trim(config.Selector, "{}, ")
	if !matchers.MatchString(client.selector) {
		return nil, fmt.Errorf("the selector %q %w", config.Selector, ErrSelector)
	}
	address, roundTripper, err := route(config, through)
	if err != nil {
		return nil, err
	}
	if !client.proxied {
		client.name = (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
	}
	web := &http.Client{Transport: roundTripper, CheckRedirect: refuseRedirect}
	plain, err := api.NewClient(api.Config{Address: address.String(), Client: web})
	client.api = v1.NewAPI(plain)
	return client, err
}

// String is the address, without any credentials.
func (c *Client) String() string { return c.name }

func route(config Config, through *cluster.Client) (*url.URL, http.RoundTripper, error) {
	if parts := serviceAddress.FindStringSubmatch(config.Address); parts != nil {
		if config.Token != "" || config.TokenFile != "" || config.CAFile != "" {
			return nil, nil, ErrProxyCredentials
		}
		proxy, roundTripper := through.ServiceProxy(snapshot.ObjectName{Namespace: parts[1], Name: parts[2]}, parts[3])
		address, err := url.Parse(proxy)
		return address, roundTripper, err
	}
	address, err := url.Parse(config.Address)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		// The address is not quoted, as it may hold a password.
		return nil, nil, fmt.Errorf("the address of the Prometheus %w", ErrAddress)
	}
	settings := &transport.Config{
		BearerToken: strings.TrimSpace(config.Token), BearerTokenFile: config.TokenFile, TLS: transport.TLSConfig{CAFile: config.CAFile},
	}
	if address.Scheme == "http" && (settings.HasTokenAuth() || address.User != nil) {
		// A proxy from the environment would see the credentials of a plain request.
		settings.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	}
	roundTripper, err := transport.New(settings)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot use the token or the CA of the Prometheus: %w", err)
	}
	return address, roundTripper, nil
}

// refuseRedirect keeps credentials at home: the transport would add them to a request for any host.
func refuseRedirect(next *http.Request, _ []*http.Request) error {
	return &redirectError{to: (&url.URL{Scheme: next.URL.Scheme, Host: next.URL.Host, Path: next.URL.Path}).String()}
}

type redirectError struct{ to string }

func (e *redirectError) Error() string { return "it redirects to " + e.to }

// The remedies for a Prometheus that cannot be read.
const (
	CheckAddress    snapshot.Remedy = "check-prometheus-address"
	GiveToken       snapshot.Remedy = "give-prometheus-token"
	GiveCA          snapshot.Remedy = "give-prometheus-ca"
	GrantProxy      snapshot.Remedy = "grant-prometheus-proxy"
	AskAgain        snapshot.Remedy = "ask-prometheus-again"
	ScrapeAPIServer snapshot.Remedy = "scrape-api-server"
	SelectCluster   snapshot.Remedy = "select-cluster"
)

// Error is why a Prometheus gave no whole answer.
type Error struct {
	Address, Problem string
	Remedy           snapshot.Remedy
}

func (e *Error) Error() string { return "the Prometheus at " + e.Address + " " + e.Problem }

func (c *Client) problem(remedy snapshot.Remedy, format string, args ...any) *Error {
	return &Error{Address: c.name, Problem: fmt.Sprintf(format, args...), Remedy: remedy}
}

// explain names the outcome of a query. It never quotes a body that is not the API's own.
func (c *Client) explain(warnings v1.Warnings, err error) error {
	if err == nil && len(warnings) == 0 {
		return nil
	}
	if err == nil {
		return c.problem(AskAgain, "answers with warnings, so data may be missing: %s", snapshot.Abridge(warnings, 2))
	}
	if redirect, redirected := errors.AsType[*redirectError](err); redirected {
		return c.problem(CheckAddress, "redirects to %s, and no redirect is followed", redirect.to)
	}
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return c.problem(GiveCA, "has a certificate from an unknown authority")
	}
	answer, answered := errors.AsType[*v1.Error](err)
	if !answered {
		return c.problem(CheckAddress, "cannot be reached: %s", cluster.Reason(err))
	}
	// The client keeps the status only in its message.
	_, status, _ := strings.Cut(answer.Msg, "error: ")
	refused := answer.Type == v1.ErrClient && (status == "401" || status == "403")
	switch {
	case refused && c.proxied:
		return c.problem(GrantProxy, "is behind the API server's proxy, which refuses (HTTP %s)", status)
	case refused:
		return c.problem(GiveToken, "refuses (HTTP %s)", status)
	case answer.Type == v1.ErrBadResponse:
		return c.problem(CheckAddress, "gives an answer that breaks off, or is not that of a Prometheus")
	case answer.Type == v1.ErrClient && status != "429", answer.Type == v1.ErrServer && c.proxied:
		return c.problem(CheckAddress, "answers HTTP %s", status)
	}
	return c.problem(AskAgain, "fails: %s", answer.Msg)
}

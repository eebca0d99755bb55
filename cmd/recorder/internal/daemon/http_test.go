package daemon

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot/usage/audit/audittest"
)

func TestWhoMaySeeTheHistory(t *testing.T) {
	const local, remote = "127.0.0.1:4000", "192.0.2.1:4000"
	for name, test := range map[string]struct {
		token, peer, host, header string
		want                      int
	}{
		"loopback may":                            {"", local, "127.0.0.1:9780", "", 200},
		"loopback may by name":                    {"", "[::1]:4000", "LocalHost", "", 200},
		"loopback may over IPv6":                  {"", "[::1]:4000", "[::1]:9780", "", 200},
		"another machine may not":                 {"", remote, "localhost:9780", "", 403},
		"a name that was rebound may not":         {"", local, "localhost.example.com:9780", "", 403},
		"what a local proxy passes on may not":    {"", local, "localhost", "X-Forwarded-For: 192.0.2.1", 403},
		"an empty token opens nothing":            {"", remote, "recorder", "Authorization: Bearer ", 403},
		"the token opens it to others":            {"s3", remote, "recorder", "Authorization: Bearer s3", 200},
		"a browser gives the token as password":   {"s3", remote, "recorder", "Authorization: Basic bWU6czM=", 200},
		"a wrong token does not":                  {"s3", remote, "recorder", "Authorization: Bearer s", 401},
		"with a token set, loopback must show it": {"s3", local, "localhost", "", 401},
	} {
		t.Run(name, func(t *testing.T) {
			d := testDaemon(t)
			d.History.Token = test.token
			stored(t, d) // makes the file
			answers := map[string]int{"/": test.want, app.HistoryPath: test.want, "/metrics": 200, "/healthz": 200, "/readyz": 503}
			for path, want := range answers {
				request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
				request.RemoteAddr, request.Host = test.peer, test.host
				if key, value, given := strings.Cut(test.header, ": "); given {
					request.Header.Set(key, value)
				}
				d.routes().ServeHTTP(response, request)
				same(t, path, want, response.Code)
			}
		})
	}
}

// certify writes a certificate for loopback with its authority, and its key.
func certify(t *testing.T, certFile, keyFile string) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	must(t, os.WriteFile(certFile, certificate, 0o600))
	must(t, os.WriteFile(keyFile, key, 0o600))
}

// clientCertificate makes one that is its own authority, and writes it.
func clientCertificate(t *testing.T, path string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	authority, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "apiserver"}, key)
	must(t, err)
	encoded, err := cert.EncodeCertificates(authority)
	must(t, err)
	must(t, os.WriteFile(path, encoded, 0o600))
	return tls.Certificate{Certificate: [][]byte{authority.Raw}, PrivateKey: key}
}

func TestTheWebhookAsksForEachCredentialAndTakesNewOnes(t *testing.T) {
	d, dir := testDaemon(t), t.TempDir()
	file := func(name string) string { return filepath.Join(dir, name) }
	d.Webhook = Webhook{Listen: "127.0.0.1:0", CertFile: file("cert"), KeyFile: file("key"),
		TokenFile: file("token"), ClientCAFile: file("ca")}
	renew := func(token string) tls.Certificate {
		certify(t, file("cert"), file("key"))
		must(t, os.WriteFile(file("token"), []byte(token), 0o600))
		return clientCertificate(t, file("ca"))
	}
	first := renew("first")
	webhook, err := newAuditWebhook(d)
	must(t, err)
	listener, err := webhook.listen()
	must(t, err)
	commitInBackground(t, d)
	go d.serve(t.Context(), listener, webhook)

	post := func(token string, certificates ...tls.Certificate) int {
		roots, err := cert.NewPool(file("cert"))
		must(t, err)
		trust := &tls.Config{RootCAs: roots, Certificates: certificates}
		client := http.Client{Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}
		request, err := http.NewRequest(http.MethodPost, "https://"+listener.Addr().String(),
			bytes.NewReader(callBy(t, audittest.EventList, "a", time.Now())))
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		if err != nil {
			return 0
		}
		must(t, response.Body.Close())
		return response.StatusCode
	}
	expire := func() {
		webhook.credentials.mutex.Lock()
		defer webhook.credentials.mutex.Unlock()
		webhook.credentials.loaded = time.Time{}
	}
	same(t, "with both", 200, post("first", first))
	same(t, "with no certificate", 401, post("first"))
	same(t, "with no token", 401, post("", first))

	second := renew("second")
	expire()
	same(t, "with the new ones", 200, post("second", second))
	same(t, "with the old token", 401, post("first", second))
	same(t, "with the old certificate", 0, post("second", first))

	must(t, os.WriteFile(file("token"), nil, 0o600))
	expire()
	same(t, "with no token, after its file was emptied", 401, post("", second))
	same(t, "with the last good token", 200, post("second", second))
}

func TestBadSettingsAreRefusedAtTheStart(t *testing.T) {
	dir := t.TempDir()
	certFile, keyFile, empty := filepath.Join(dir, "cert"), filepath.Join(dir, "key"), filepath.Join(dir, "empty")
	certify(t, certFile, keyFile)
	audittest.Append(t, empty)
	const anyPort = "127.0.0.1:0"
	for advice, spoil := range map[string]func(*Config){
		"--listen is empty":      func(c *Config) { c.Listen = "" },
		"choose another":         func(c *Config) { c.Listen = "9780" },
		"--poll-interval":        func(c *Config) { c.PollInterval = 0 },
		"within the --window":    func(c *Config) { c.Retention = time.Hour },
		"give --db a file":       func(c *Config) { c.History.Path = "http://127.0.0.1:1" },
		"not a recorder history": func(c *Config) { c.History.Path = certFile },
		"no such file":           func(c *Config) { c.AuditLogs = []string{filepath.Join(dir, "typo", "audit.log")} },
		"rotated copies":         func(c *Config) { c.AuditLogs = []string{filepath.Join(dir, "*.log")} },
		"not an http":            func(c *Config) { c.Notify.URL = "hooks.example/s3cret" },
		"no address":             func(c *Config) { c.Webhook = Webhook{TokenFile: empty} },
		"needs TLS":              func(c *Config) { c.Webhook = Webhook{Listen: anyPort, TokenFile: empty} },
		"needs a credential":     func(c *Config) { c.Webhook = Webhook{anyPort, certFile, keyFile, "", ""} },
		"a pair in PEM":          func(c *Config) { c.Webhook = Webhook{anyPort, certFile, empty, certFile, ""} },
		"is empty; fill it":      func(c *Config) { c.Webhook = Webhook{anyPort, certFile, keyFile, empty, ""} },
		"holds no certificate":   func(c *Config) { c.Webhook = Webhook{anyPort, certFile, keyFile, "", empty} },
	} {
		config := testDaemon(t).Config
		config.Listen, config.PollInterval = anyPort, time.Second
		spoil(&config)
		err := Run(t.Context(), config)
		if err == nil || !strings.Contains(err.Error(), advice) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, advice)
		}
	}
}

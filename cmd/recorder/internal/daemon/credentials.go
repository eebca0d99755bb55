package daemon

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// credentialAge is how long after a renewal the old files may still be in use.
const credentialAge = 10 * time.Second

// credentials are what the audit webhook shows, and what it asks for.
type credentials struct {
	tls   *tls.Config
	token string
}

func (c credentials) admit(r *http.Request) bool {
	return (c.token == "" || isToken(bearer(r), c.token)) && (c.tls.ClientCAs == nil || len(r.TLS.VerifiedChains) > 0)
}

// credentialFiles keeps credentials in step with their files.
type credentialFiles struct {
	Webhook
	log zerolog.Logger

	mutex  sync.Mutex
	last   credentials
	loaded time.Time
}

func newCredentialFiles(webhook Webhook, log zerolog.Logger) (*credentialFiles, error) {
	first, err := webhook.load()
	return &credentialFiles{Webhook: webhook, log: log, last: first, loaded: time.Now()}, err
}

func (f *credentialFiles) current() credentials {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if time.Since(f.loaded) > credentialAge {
		f.loaded = time.Now()
		if fresh, err := f.load(); err == nil {
			f.last = fresh
		} else {
			f.log.Warn().Err(err).Msg("keeping the audit webhook's earlier credentials")
		}
	}
	return f.last
}

func (w Webhook) load() (credentials, error) {
	certificate, err := tls.LoadX509KeyPair(w.CertFile, w.KeyFile)
	if err != nil {
		return credentials{}, fmt.Errorf("--audit-webhook-cert-file and --audit-webhook-key-file must name a pair in PEM: %w", err)
	}
	loaded := credentials{tls: &tls.Config{Certificates: []tls.Certificate{certificate}}}
	if w.TokenFile != "" {
		token, err := os.ReadFile(w.TokenFile)
		if err != nil {
			return credentials{}, fmt.Errorf("--audit-webhook-token-file: %w", err)
		}
		loaded.token = strings.TrimSpace(string(token))
		if loaded.token == "" {
			return credentials{}, fmt.Errorf("--audit-webhook-token-file %s is empty; fill it with `openssl rand -hex 32`", w.TokenFile)
		}
	}
	if w.ClientCAFile != "" {
		authorities, err := os.ReadFile(w.ClientCAFile)
		if err != nil {
			return credentials{}, fmt.Errorf("--audit-webhook-client-ca-file: %w", err)
		}
		// A caller with no certificate is let as far as a 401, which says more than a broken handshake.
		loaded.tls.ClientAuth, loaded.tls.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
		if !loaded.tls.ClientCAs.AppendCertsFromPEM(authorities) {
			return credentials{}, fmt.Errorf("--audit-webhook-client-ca-file %s holds no certificate in PEM", w.ClientCAFile)
		}
	}
	return loaded, nil
}

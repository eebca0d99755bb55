package daemon

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// admit reports whether a request may see the history, and answers it if not.
func admit(w http.ResponseWriter, r *http.Request, token string) bool {
	if token == "" {
		if !isLocal(r) {
			http.Error(w, "the history is served on loopback only, unless RECORDER_HISTORY_TOKEN is set", http.StatusForbidden)
			return false
		}
		return true
	}
	if _, password, _ := r.BasicAuth(); !isToken(bearer(r), token) && !isToken(password, token) {
		w.Header().Set("WWW-Authenticate", `Basic realm="recorder", charset="UTF-8"`)
		http.Error(w, "give the history token as a bearer token, or as the password with any user name", http.StatusUnauthorized)
		return false
	}
	return true
}

// isLocal checks the Host too: a page elsewhere can point its own name at 127.0.0.1.
// A proxy on this machine makes every peer look local, so what it passes on is refused.
func isLocal(r *http.Request) bool {
	isLoopback := func(hostPort string) bool {
		host := (&url.URL{Host: hostPort}).Hostname()
		address, err := netip.ParseAddr(host)
		return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
	}
	return isLoopback(r.RemoteAddr) && isLoopback(r.Host) && r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For") == ""
}

func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// isToken takes a time that tells nothing of the token, not even its length.
func isToken(given, token string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

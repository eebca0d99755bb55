package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot"
	"recorder/store"
)

// recordingCommands write to the history what they learn of a cluster.
var recordingCommands = []string{"snapshot", "ingest", "run"}

// history is the one that --db names, or else that of the current context's cluster.
//
// A cluster keeps its history when its address or its certificate authority changes. A command that
// records or looks at it then asks for its UID, and one that records leaves a link for the others.
func (p *program) history() (app.History, error) {
	if p.settings.DB != "" {
		return p.historyAt(p.settings.DB), nil
	}
	histories, err := p.contextHistories()
	if err != nil {
		return app.History{}, err
	}
	ctx := p.command.Context()
	records := slices.Contains(recordingCommands, p.command.Name())
	live, _ := p.command.Flags().GetBool("live")
	uid := ""
	if histories.inDoubt() && (records || live) {
		uid = p.clusterUID(ctx)
	}
	if uid == "" {
		return p.historyAt(histories.byAddress(ctx)), nil
	}
	path := histories.byUID(ctx, uid)
	if records && path != histories.own {
		// Where links cannot be made, the cluster is asked again next time.
		_ = os.Symlink(filepath.Base(path), histories.own)
	}
	return p.historyAt(path), nil
}

// clusterUID is empty if the cluster cannot be reached, or will not tell.
func (p *program) clusterUID(ctx context.Context) string {
	client, err := p.connect()
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	identity, _ := client.Identity(ctx)
	return identity.UID
}

// contextHistories are the default histories of one context name, which kubeadm and k3s give to every cluster.
type contextHistories struct {
	// server is the context's address, and is empty if the kubeconfig has none.
	server string
	// own is named after the context, the address and the certificate authority.
	own string
	// plain is named after the context alone, as all histories of the first release were.
	plain    string
	existing []string
}

func (p *program) contextHistories() (contextHistories, error) {
	name, endpoint, err := p.currentContext()
	if err != nil {
		return contextHistories{}, err
	}
	stem, err := statePath(fileName(cmp.Or(name, "default")))
	if err != nil {
		return contextHistories{}, err
	}
	h := contextHistories{server: addressOf(endpoint), plain: stem + ".db"}
	h.own = h.plain
	if h.server != "" {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", h.server, endpoint.TLSServerName, authorityOf(endpoint)))
		h.own = fmt.Sprintf("%s+%x.db", stem, sum[:6])
	}
	if name == "" && h.server == "" {
		return h, nil
	}
	entries, _ := os.ReadDir(filepath.Dir(stem)) // there is no folder before the first history
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(stem), entry.Name())
		if path == h.plain || strings.HasPrefix(path, stem+"+") && strings.HasSuffix(path, ".db") {
			h.existing = append(h.existing, path)
		}
	}
	return h, nil
}

// inDoubt reports whether the context has histories, and none under the name of its present cluster.
func (h contextHistories) inDoubt() bool {
	return h.server != "" && len(h.existing) > 0 && !slices.Contains(h.existing, h.own)
}

// byAddress chooses without the cluster.
func (h contextHistories) byAddress(ctx context.Context) string {
	switch {
	case slices.Contains(h.existing, h.own):
		return h.own
	case h.server == "": // the context is gone from the kubeconfig
		if files := slices.DeleteFunc(slices.Clone(h.existing), isLink); len(files) == 1 {
			return files[0]
		}
	case slices.Contains(h.existing, h.plain) && !slices.ContainsFunc(h.existing, h.leadsToPlain):
		// One that names no cluster holds only audit logs, or is damaged, which the command must say.
		if recorded := clusterIn(ctx, h.plain); recorded == (snapshot.Cluster{}) || recorded.Server == h.server {
			return h.plain
		}
	}
	return h.own
}

// byUID chooses the history that has recorded this very cluster, and never one that has recorded another.
func (h contextHistories) byUID(ctx context.Context, uid string) string {
	for _, path := range h.existing {
		if !isLink(path) && clusterIn(ctx, path).UID == uid {
			return path
		}
	}
	if path := h.byAddress(ctx); clusterIn(ctx, path).UID == "" {
		return path
	}
	return h.own
}

// leadsToPlain reports whether a link has given the plain history to one cluster.
func (h contextHistories) leadsToPlain(path string) bool {
	target, _ := os.Readlink(path)
	return target == filepath.Base(h.plain)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// clusterIn gives the zero Cluster for a history that cannot be read.
func clusterIn(ctx context.Context, path string) (cluster snapshot.Cluster) {
	_ = store.View(ctx, path, func(r *store.Reader) error {
		cluster = r.Cluster()
		return nil
	})
	return cluster
}

// currentContext reads the kubeconfig and its flags without checking them, so that a history
// can be read after its credentials are gone. The name is empty if there is no kubeconfig.
func (p *program) currentContext() (name string, endpoint api.Cluster, err error) {
	config, err := p.kubeconfig.Load()
	if err != nil {
		return "", endpoint, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	name = cmp.Or(p.overrides.CurrentContext, config.CurrentContext)
	cluster := cmp.Or(p.overrides.Context.Cluster, cmp.Or(config.Contexts[name], &api.Context{}).Cluster)
	endpoint = *cmp.Or(config.Clusters[cluster], &api.Cluster{})
	flags := p.overrides.ClusterInfo
	endpoint.Server = cmp.Or(flags.Server, endpoint.Server)
	endpoint.TLSServerName = cmp.Or(flags.TLSServerName, endpoint.TLSServerName)
	if flags.CertificateAuthority != "" {
		endpoint.CertificateAuthority, endpoint.CertificateAuthorityData = flags.CertificateAuthority, nil
	}
	return name, endpoint, nil
}

// addressOf spells a server as a history records it.
func addressOf(endpoint api.Cluster) string {
	if endpoint.Server == "" {
		return ""
	}
	secure := len(authorityOf(endpoint)) > 0 || endpoint.InsecureSkipTLSVerify
	address, _, err := rest.DefaultServerURL(endpoint.Server, "", schema.GroupVersion{}, secure)
	if err != nil {
		return endpoint.Server
	}
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// authorityOf tells apart clusters that are reached at one address, as through a tunnel.
func authorityOf(endpoint api.Cluster) []byte {
	if len(endpoint.CertificateAuthorityData) > 0 {
		return endpoint.CertificateAuthorityData
	}
	certificates, _ := os.ReadFile(endpoint.CertificateAuthority) // connecting reports a file that is missing
	return certificates
}

func statePath(name string) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if state == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; name a history with --db", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "recorder", name), nil
}

// fileName makes a context's name, which may be an ARN, safe for a file. A hash keeps altered names apart.
func fileName(context string) string {
	const longest = 100
	safe := regexp.MustCompile(`[^a-z0-9_.@-]`).ReplaceAllString(strings.ToLower(context), "_")
	if safe == context && len(safe) <= longest {
		return safe
	}
	sum := sha256.Sum256([]byte(context))
	return fmt.Sprintf("%s-%x", safe[max(0, len(safe)-longest):], sum[:4])
}

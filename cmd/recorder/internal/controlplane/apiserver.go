package controlplane

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - level: Metadata
`

// APIServer is one kube-apiserver. Its port, kubeconfigs and audit log last through restarts.
type APIServer struct {
	dir, port, etcdURL string
	credentials        *credentials
	http               *http.Client
	release            string
	process            *process
}

func newAPIServer(dir, etcdURL string, credentials *credentials) (*APIServer, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s := &APIServer{dir: dir, port: port, etcdURL: etcdURL, credentials: credentials, http: credentials.httpClient()}
	for user, token := range credentials.tokens {
		if err := s.writeKubeconfig(user, token); err != nil {
			return nil, err
		}
	}
	return s, os.WriteFile(filepath.Join(dir, "audit-policy.yaml"), []byte(auditPolicy), 0o600)
}

// URL is the server's address.
func (s *APIServer) URL() string { return "https://" + loopback + ":" + s.port }

// AuditLog is the path of the log, which holds the metadata of every stage of every request.
func (s *APIServer) AuditLog() string { return filepath.Join(s.dir, "audit.log") }

// Kubeconfig is the path of a self-contained kubeconfig for one of the fixed users.
func (s *APIServer) Kubeconfig(user User) string {
	return filepath.Join(s.dir, string(user)+".kubeconfig")
}

// Restart stops the server if it runs, starts it at the release and waits until it is ready.
func (s *APIServer) Restart(ctx context.Context, release string, flags ...string) error {
	program, err := serverProgram(release, "kube-apiserver")
	if err != nil {
		return err
	}
	s.Stop()
	s.release = release
	s.process, err = start(filepath.Join(s.dir, "apiserver.log"), program, append(s.flags(), flags...)...)
	if err != nil {
		return err
	}
	// Being ready does not wait for the first namespaces.
	return s.process.await(ctx, s.answers("/readyz", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/default"))
}

// Stop kills the server, so an open watch never logs its last stage.
func (s *APIServer) Stop() {
	s.process.stop()
	s.http.CloseIdleConnections()
}

func (s *APIServer) flags() []string {
	file := s.credentials.path
	return []string{
		"--etcd-servers=" + s.etcdURL,
		"--bind-address=" + loopback,
		"--secure-port=" + s.port,
		// A loopback address is not a valid endpoint, so the server must not publish its own.
		"--advertise-address=" + loopback,
		"--endpoint-reconciler-type=none",
		// Whatever dials a Service then stays on this machine.
		"--service-cluster-ip-range=127.64.0.0/16",
		"--tls-cert-file=" + file(servingCert),
		"--tls-private-key-file=" + file(servingKey),
		"--token-auth-file=" + file(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://controlplane.invalid",
		"--service-account-key-file=" + file(signingKey),
		"--service-account-signing-key-file=" + file(signingKey),
		// Without controllers, no namespace has the default account that this plugin demands.
		"--disable-admission-plugins=ServiceAccount",
		"--proxy-client-cert-file=" + file(proxyCert),
		"--proxy-client-key-file=" + file(proxyKey),
		"--requestheader-client-ca-file=" + file(proxyCert),
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--audit-policy-file=" + filepath.Join(s.dir, "audit-policy.yaml"),
		"--audit-log-path=" + s.AuditLog(),
		"--audit-log-maxsize=4096",
	}
}

// ServiceAccountKubeconfig returns the path of a kubeconfig with a day's token for a
// service account, which it creates if need be. The namespace must exist.
func (s *APIServer) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	accounts := "/api/v1/namespaces/" + namespace + "/serviceaccounts"
	_, err := s.admin().Do(ctx, http.MethodPost, accounts, JSON, fmt.Appendf(nil, `{"metadata": {"name": %q}}`, name))
	if err != nil && StatusCode(err) != http.StatusConflict {
		return "", err
	}
	body, err := s.admin().Do(ctx, http.MethodPost, accounts+"/"+name+"/token", JSON, []byte(`{"spec": {"expirationSeconds": 86400}}`))
	if err != nil {
		return "", err
	}
	var issued struct{ Status struct{ Token string } }
	if err := json.Unmarshal(body, &issued); err != nil {
		return "", err
	}
	// Not the account's user name, which one of the fixed users may have.
	file := User(namespace + "_" + name)
	return s.Kubeconfig(file), s.writeKubeconfig(file, issued.Status.Token)
}

// Aggregate registers an APIService for a group version that an HTTPS server on a
// loopback port answers, whatever its certificate. It does not wait for it to be available.
func (s *APIServer) Aggregate(ctx context.Context, group, version string, port int) error {
	_, err := s.admin().Do(ctx, http.MethodPost, "/api/v1/namespaces/kube-system/services", JSON,
		[]byte(`{"metadata": {"name": "loopback"}, "spec": {"type": "ExternalName", "externalName": "localhost"}}`))
	if err != nil && StatusCode(err) != http.StatusConflict {
		return err
	}
	_, err = s.admin().Do(ctx, http.MethodPost, "/apis/apiregistration.k8s.io/v1/apiservices", JSON, fmt.Appendf(nil, `{
		"metadata": {"name": %q},
		"spec": {
			"group": %q, "version": %q, "groupPriorityMinimum": 100, "versionPriority": 100,
			"service": {"namespace": "kube-system", "name": "loopback", "port": %d}, "insecureSkipTLSVerify": true
		}
	}`, version+"."+group, group, version, port))
	return err
}

func (s *APIServer) writeKubeconfig(user User, token string) error {
	const name = "test"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: s.URL(), CertificateAuthorityData: s.credentials.servingPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, s.Kubeconfig(user))
}

func (s *APIServer) admin() *Client { return s.Client(Admin, HarnessAgent) }

// answers returns a check that every path can be read.
func (s *APIServer) answers(paths ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, path := range paths {
			if _, err := s.admin().Get(ctx, path); err != nil {
				return err
			}
		}
		return nil
	}
}

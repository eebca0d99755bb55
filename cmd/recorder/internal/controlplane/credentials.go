package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// User is the name of a user with a static token, as the audit log shows it.
type User string

// The fixed users. All but Nobody may do anything.
const (
	Admin    User = "admin"
	Person   User = "developer"
	Deployer User = "system:serviceaccount:delivery:deployer"
	Operator User = "system:serviceaccount:operators:operator"
	// Nobody has only what any authenticated user has, until a test binds a role to it.
	Nobody User = "nobody"

	controllerManager User = "system:kube-controller-manager"
)

// The files that all API servers of a cluster share.
const (
	servingCert = "serving.crt"
	servingKey  = "serving.key"
	proxyCert   = "front-proxy.crt"
	proxyKey    = "front-proxy.key"
	signingKey  = "service-account.key"
	tokenFile   = "tokens.csv"
)

type credentials struct {
	dir        string
	servingPEM []byte
	tokens     map[User]string
}

func newCredentials(dir string) (*credentials, error) {
	c := &credentials{dir: dir, tokens: map[User]string{}}
	var tokens []byte
	for _, user := range []User{Admin, Person, Deployer, Operator, Nobody, controllerManager} {
		c.tokens[user] = rand.Text()
		group := "system:masters"
		if user == Nobody {
			group = "unprivileged"
		}
		tokens = fmt.Appendf(tokens, "%s,%s,%s,%s\n", c.tokens[user], user, user, group)
	}
	_, err := c.newKey(signingKey)
	if err := errors.Join(
		err,
		c.certify(servingCert, servingKey, x509.ExtKeyUsageServerAuth),
		c.certify(proxyCert, proxyKey, x509.ExtKeyUsageClientAuth),
		os.WriteFile(c.path(tokenFile), tokens, 0o600),
	); err != nil {
		return nil, err
	}
	c.servingPEM, err = os.ReadFile(c.path(servingCert))
	return c, err
}

func (c *credentials) path(file string) string { return filepath.Join(c.dir, file) }

func (c *credentials) newKey(file string) (*ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	encoded, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return nil, err
	}
	return key, keyutil.WriteKey(c.path(file), encoded)
}

// certify writes a new key and a certificate for it that is its own authority.
func (c *credentials) certify(certFile, keyFile string, usage x509.ExtKeyUsage) error {
	key, err := c.newKey(keyFile)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: certFile},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		IPAddresses:           []net.IP{net.ParseIP(loopback)},
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{usage},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	encoded, err := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	if err != nil {
		return err
	}
	return cert.WriteCert(c.path(certFile), encoded)
}

func (c *credentials) httpClient() *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.servingPEM)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}}
}

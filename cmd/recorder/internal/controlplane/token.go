package controlplane

import (
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// Expired signs a service account's token again, as it would be an hour after its end.
// The API server issues none that lasts under ten minutes.
func (s *APIServer) Expired(token string) (string, error) {
	text := base64.RawURLEncoding
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return "", errors.New("not a service account's token")
	}
	payload, err := text.DecodeString(parts[1])
	if err != nil {
		return "", err
	}
	var claims map[string]json.RawMessage
	if err := json.Unmarshal(payload, &claims); err != nil {
		return "", err
	}
	claims["exp"] = strconv.AppendInt(nil, time.Now().Add(-time.Hour).Unix(), 10)
	payload, err = json.Marshal(claims)
	if err != nil {
		return "", err
	}
	signed := parts[0] + "." + text.EncodeToString(payload)
	signature, err := s.credentials.sign(signed)
	return signed + "." + text.EncodeToString(signature), err
}

// sign gives an ES256 signature: two numbers of 32 bytes each.
func (c *credentials) sign(text string) ([]byte, error) {
	key, err := keyutil.PrivateKeyFromFile(c.path(signingKey))
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(text))
	r, s, err := ecdsa.Sign(rand.Reader, key.(*ecdsa.PrivateKey), digest[:])
	if err != nil {
		return nil, err
	}
	return append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...), nil
}

package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Digest is the SHA-256 of a schema's JSON, in hex. It is empty for a version with no schema.
type Digest string

// DigestOf hashes a schema's JSON.
func DigestOf(schema []byte) Digest {
	sum := sha256.Sum256(schema)
	return Digest(hex.EncodeToString(sum[:]))
}

// Schemas holds OpenAPI schemas as JSON, each once however many versions share it.
type Schemas map[Digest][]byte

// Schema returns the JSON of one schema, which the caller must not change.
func (s Schemas) Schema(digest Digest) ([]byte, error) {
	schema, ok := s[digest]
	if !ok {
		return nil, fmt.Errorf("schema %s is missing", digest)
	}
	return schema, nil
}

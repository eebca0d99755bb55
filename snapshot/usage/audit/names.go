package audit

import (
	"strings"
	"unicode/utf8"
)

// maxName bounds every name that is kept, in bytes. Clients choose their user agents and URLs.
const maxName = 512

// bounded cuts a name to as much as clean needs to see.
func bounded(name []byte) []byte { return name[:min(len(name), maxName+utf8.UTFMax)] }

// clean makes a name valid and short. Each invalid byte becomes U+FFFD, as in the
// JSON encoders that some exports pass through and others do not.
func clean(name string) string {
	if !utf8.ValidString(name) {
		name = string([]rune(name))
	}
	if len(name) > maxName {
		return strings.ToValidUTF8(name[:maxName], "") + "…"
	}
	return name
}

// collapse gives one name to identities that differ only by machine or token,
// which a cluster that scales would otherwise mint without end.
func collapse(user string) string {
	for _, prefix := range [...]string{"system:node:", "system:bootstrap:"} {
		if strings.HasPrefix(user, prefix) {
			return prefix + "*"
		}
	}
	// An EC2 instance names its session of a role after itself.
	if role, instance, found := strings.Cut(user, "/i-"); found && strings.Contains(role, ":assumed-role/") &&
		len(instance) >= 8 && strings.Trim(instance, "0123456789abcdef") == "" {
		return role + "/i-*"
	}
	return user
}

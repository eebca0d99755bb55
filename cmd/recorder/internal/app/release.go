package app

import (
	"regexp"
	"strings"
)

// isOneRelease is stricter than a server's version needs: there, whatever follows the numbers is a
// vendor's suffix, so that of a list or a range only the first release would be judged.
func isOneRelease(text string) bool {
	release := regexp.MustCompile(`^v?1\.\d+(\.\d+|\.x)?(\+|[-+][0-9A-Za-z][0-9A-Za-z.+-]*)?$`)
	another := regexp.MustCompile(`^[^-+]+([-+]v?1\.\d\d|-\d\d$)|[-+]v?1\.\d\d\.`)
	text = strings.TrimSpace(text)
	return release.MatchString(text) && !another.MatchString(text)
}

//go:build unix

package store

import (
	"os"
	"syscall"
)

// inheritAccess gives a file's replacement its mode and, where allowed, its owner,
// so that a prune run as root does not lock the daemon out.
func inheritAccess(draft, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		_ = os.Chown(draft, int(stat.Uid), int(stat.Gid))
	}
	return os.Chmod(draft, info.Mode().Perm())
}

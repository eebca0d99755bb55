package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"recorder/store"
)

// smallDisk mounts a real file system of 512 kB.
func smallDisk(t *testing.T) string {
	folder := t.TempDir()
	if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=512k"); err != nil {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(folder, 0)) })
	return folder
}

func TestAFullDiskLosesNothing(t *testing.T) {
	folder := smallDisk(t)
	path, ballast := filepath.Join(folder, "history.db"), filepath.Join(folder, "ballast")
	must(t, os.WriteFile(ballast, make([]byte, 200<<10), 0o600))
	acknowledged := 0
	for write("snapshot", path, acknowledged+1) == nil {
		acknowledged++
	}
	for _, err := range []error{
		write("snapshot", path, acknowledged+1),
		errorOf(store.Prune(t.Context(), path, store.PruneOptions{})),
		store.Backup(t.Context(), path, path+".backup"),
		store.Import(t.Context(), path+".imported", strings.NewReader(export(t, path))),
	} {
		refused(t, err, "no space left", "free space")
		same(t, "whether it is ErrUnwritable", true, errors.Is(err, store.ErrUnwritable))
	}
	same(t, "files", []string{"ballast", "history.db", "history.db.imported.lock", "history.db.lock"}, listFolder(path))
	same(t, "observations", acknowledged, verify(t, path).Observations)
	must(t, os.Remove(ballast))
	must(t, write("snapshot", path, acknowledged+1))
}

func TestAReadOnlyFolderCanBeReadAndNotWritten(t *testing.T) {
	var folder string
	if os.Getuid() == 0 { // permissions do not stop root
		folder = smallDisk(t)
	} else {
		folder = t.TempDir()
	}
	path := filepath.Join(folder, "history.db")
	source := fixtureHistory(t)
	must(t, store.Backup(t.Context(), source, path))
	if os.Getuid() == 0 {
		must(t, syscall.Mount("", folder, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	} else {
		must(t, os.Chmod(folder, 0o500))
		defer os.Chmod(folder, 0o700) //nolint:errcheck // the folder's removal would report it
	}
	refused(t, write("snapshot", path, 1), "cannot write", "permissions")
	refused(t, write("snapshot", path+".new", 1), "cannot write", "permissions")
	refused(t, errorOf(store.Prune(t.Context(), path, store.PruneOptions{Before: epoch})), "cannot write")
	same(t, "export", export(t, source), export(t, path))
	same(t, "contents", verify(t, source).Contents, verify(t, path).Contents)
}

package rendering

import (
	"os"
	"path/filepath"
	"slices"

	"recorder/snapshot/files"
)

// repository is the resolved folders within which a kustomization or a chart may name files.
type repository []string

// repositoryOf takes the Git work tree of each folder. For one that has none, it takes
// the working directory if the folder is in that, and else the folder alone.
func repositoryOf(folders []string) repository {
	var tops repository
	here := files.RealPath(".")
	for _, folder := range folders {
		folder = files.RealPath(folder)
		switch tree := workTreeOf(folder); {
		case tree != "":
			tops = append(tops, tree)
		case isWithin(here, folder) && here != filepath.Dir(here):
			tops = append(tops, here)
		default:
			tops = append(tops, folder)
		}
	}
	slices.Sort(tops)
	return slices.Compact(tops)
}

func workTreeOf(folder string) string {
	return nearest(folder, func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		return err == nil
	})
}

// nearest returns the folder, or the closest one above it, that fits. It returns "" if none does.
func nearest(folder string, fits func(string) bool) string {
	for !fits(folder) {
		if folder == filepath.Dir(folder) {
			return ""
		}
		folder = filepath.Dir(folder)
	}
	return folder
}

func (r repository) holds(resolved string) bool {
	return slices.ContainsFunc(r, func(top string) bool { return isWithin(top, resolved) })
}

func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

const outsideRepository = "outside the repository, and is not read; move it in, or give a folder that holds both"

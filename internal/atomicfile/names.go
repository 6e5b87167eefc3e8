package atomicfile

import (
	"os"
	"path/filepath"
)

// mostLinks ends a loop of symbolic links where Linux does.
const mostLinks = 40

// Resolve returns a file's absolute path, through any symbolic links. Neither the file nor its folder need exist.
func Resolve(path string) string { return resolve(path, mostLinks) }

func resolve(path string, linksLeft int) string {
	// Paths are joined without cleaning, since ".." after a link starts from where the link leads.
	const separator = string(filepath.Separator)
	if here, err := os.Getwd(); err == nil && filepath.VolumeName(path) == "" && (path == "" || !os.IsPathSeparator(path[0])) {
		path = here + separator + path
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	folder, name := filepath.Split(path)
	if len(folder) <= len(filepath.VolumeName(path))+len(separator) {
		return filepath.Clean(path)
	}
	folder = resolve(folder[:len(folder)-1], linksLeft)
	path = filepath.Join(folder, name)
	target, err := os.Readlink(path)
	if err != nil || linksLeft == 0 {
		return path
	}
	if !filepath.IsAbs(target) {
		target = folder + separator + target
	}
	return resolve(target, linksLeft-1)
}

// Same reports whether two paths name one file, which need not exist.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil || errB == nil {
		return os.SameFile(infoA, infoB)
	}
	return Resolve(a) == Resolve(b)
}

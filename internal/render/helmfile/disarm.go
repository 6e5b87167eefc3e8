package helmfile

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// Every command of helmfile that prints releases whole also runs the hooks for the events prepare and cleanup, and asks
// the stores that ref+ addresses name. No flag turns either off. So helmfile reads a copy in which those words are changed.
const (
	disarmed     = "willrun-off-"
	secretScheme = install.StandIn + "://"
)

var (
	// listedEvent matches any item of a list, since an anchor or a template may bring it to a hook. restore undoes the change.
	listedEvent = regexp.MustCompile(`((?:- |[\[,])\s*["']?)(prepare|cleanup)(["']?\s*(?:[,\]#\r\n]|\z))`)
	// armedHook also matches in helmfile's log, where lines have numbers.
	armedHook = regexp.MustCompile(
		`events["']?\s*:(?:[\s\d:\[\]"',-]|[#&]\S*|(?:pre|post|` + disarmed + `)\w+)*?[\s\["',](prepare|cleanup)\b`)
	storeRef = regexp.MustCompile(`\b(?:secret)?ref\+\w+://`)

	action   = regexp.MustCompile(`\{\{.*?\}\}|%[sv]`)
	pathLike = regexp.MustCompile(`[\w./*@+-]*(?:\.ya?ml|\.gotmpl|\.tpl|\.d\b|/\*)[\w.*-]*`)
	// listedFolder matches any word, since an entry of helmfiles may be a folder.
	listedFolder = regexp.MustCompile(`[./]*\w[\w./@+-]*`)
)

// sources holds, by absolute path, the files that a helmfile may read. It has too many sooner than too few.
type sources map[string][]byte

// add reads a file or a folder of them, and then whatever their text seems to name.
func (s sources) add(files *install.Files, path, top string) {
	if entries, err := os.ReadDir(path); err == nil {
		for _, entry := range entries {
			if isStateFile(entry.Name()) && !entry.IsDir() {
				s.add(files, filepath.Join(path, entry.Name()), top)
			}
		}
		return
	}
	if info, err := os.Stat(path); s[path] != nil || err != nil || !info.Mode().IsRegular() {
		return
	}
	text, err := readText(files, path)
	if err != nil {
		return // helmfile says so, if it needs the file.
	}
	s[path] = append([]byte{}, text...)
	if ownKeys.Match(text) {
		top = filepath.Dir(path)
	}
	// A path may be inside an action, or have one inside it.
	names := append(pathLike.FindAll(text, -1), pathLike.FindAll(action.ReplaceAll(text, []byte("*")), -1)...)
	if bytes.Contains(text, []byte("helmfiles")) {
		names = append(names, listedFolder.FindAll(text, -1)...)
	}
	s.addNamed(files, names, filepath.Dir(path), top)
}

// addNamed looks for each name from a file's own folder, and from that of the helmfile which reads it.
func (s sources) addNamed(files *install.Files, names [][]byte, own, top string) {
	patterns := map[string]bool{}
	for _, name := range names {
		if name := string(name); filepath.IsAbs(name) && !strings.Contains(name, "*") {
			patterns[name] = true
		} else {
			patterns[filepath.Join(own, name)], patterns[filepath.Join(top, name)] = true, true
		}
	}
	for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
		matches, _ := filepath.Glob(pattern)
		for _, match := range matches {
			s.add(files, match, top)
		}
	}
}

// readText gives UTF-8, since helmfile finds hooks in UTF-16 too.
func readText(files *install.Files, path string) ([]byte, error) {
	saved, err := files.Read(path)
	if err != nil {
		return nil, err
	}
	return manifest.Text(path, saved)
}

func (s sources) has(pattern *regexp.Regexp) bool {
	for _, text := range s {
		if pattern.Match(text) {
			return true
		}
	}
	return false
}

var hookKeys = regexp.MustCompile(`\bevents["']?\s*:`)

// disarm returns the texts that helmfile is to read, and whether any is not what the disk has. `fix` changes them too.
func (s sources) disarm() (safe sources, differs bool) {
	safe = sources{}
	hasHooks := s.has(hookKeys)
	for path, text := range s {
		// Twice, since two items in a row share a comma.
		for i := 0; i < 2 && hasHooks; i++ {
			text = listedEvent.ReplaceAll(text, []byte("${1}"+disarmed+"${2}${3}"))
		}
		safe[path] = storeRef.ReplaceAll(text, []byte(secretScheme))
		saved, _ := readText(&install.Files{}, path)
		differs = differs || !bytes.Equal(saved, safe[path])
	}
	return safe, differs
}

const copyFolder = "copy"

// inCopy is where a file is in the copy.
func (c *command) inCopy(path string) string {
	return filepath.Join(c.path(copyFolder), strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// restore gives a text of helmfile's the user's own paths and words.
func (c *command) restore(text string) string {
	return strings.NewReplacer(c.path(copyFolder), "", disarmed, "").Replace(text)
}

// writeCopy makes the folders that lead to the sources, with links to all else in them, so that any relative path holds.
func (c *command) writeCopy(texts sources) error {
	folders := map[string]bool{}
	for path, text := range texts {
		for folder := filepath.Dir(path); !folders[folder]; folder = filepath.Dir(folder) {
			folders[folder] = true
		}
		if err := writeFile(c.inCopy(path), text, 0o600); err != nil {
			return err
		}
	}
	for folder := range folders {
		entries, _ := os.ReadDir(folder) // A folder far above may be closed.
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			if err := os.Symlink(path, c.inCopy(path)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

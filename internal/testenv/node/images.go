package node

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	// Registry serves the node's images. Those that it starts with have the one tag 1.
	Registry = "localhost:5000"
	// login is the user name and the password for the repository "private".
	login = "test"
)

// Image is BusyBox, and more.
type Image struct {
	v1.Config
	// Files has the path on this machine of each further file of the image. A program brings the libraries that it loads.
	Files map[string]string
	// Architecture is this machine's if it is empty. An image for another is served in an index.
	Architecture string
}

// webServer answers GET / on port 8080.
var webServer = []string{"httpd", "-f", "-p", "8080", "-h", "/www"}

func serveImages() error {
	listener, err := net.Listen("tcp", "127.0.0.1:5000")
	if err != nil {
		return err
	}
	inner := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			user, password, _ := r.BasicAuth()
			if (r.URL.Path == "/v2/" || strings.HasPrefix(r.URL.Path, "/v2/private/")) && (user != login || password != login) {
				w.Header().Set("WWW-Authenticate", `Basic realm="tests"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			inner.ServeHTTP(w, r)
		}))
	}()
	for repository, image := range map[string]Image{
		"pause":        {Config: v1.Config{User: "65535:65535", Cmd: []string{"sleep", "1d"}}},
		"web":          {Config: v1.Config{Cmd: webServer}},
		"private":      {Config: v1.Config{Cmd: webServer}},
		"user-1000":    {Config: v1.Config{Cmd: webServer, User: "1000"}},
		"user-app":     {Config: v1.Config{Cmd: webServer, User: "app"}},
		"user-unknown": {Config: v1.Config{Cmd: webServer, User: "ghost"}},
		"no-command":   {},
		"mainframe":    {Config: v1.Config{Cmd: webServer}, Architecture: "s390x"},
	} {
		if _, err := Push(repository+":1", image); err != nil {
			return fmt.Errorf("image %s: %w", repository, err)
		}
	}
	return nil
}

// Push makes an image under a name such as web:1, and returns the name in full.
func Push(tagged string, image Image) (string, error) {
	reference, err := name.ParseReference(Registry + "/" + tagged)
	if err != nil {
		return "", err
	}
	base, err := busyBox()
	if err != nil {
		return "", err
	}
	layers := []v1.Layer{base}
	if len(image.Files) > 0 {
		more, err := layerOf(image.Files, nil)
		if err != nil {
			return "", err
		}
		layers = append(layers, more)
	}
	// The label keeps containerd from taking two images for one.
	image.Env, image.Labels = []string{"PATH=/usr/local/bin:/bin"}, map[string]string{"name": tagged}
	config := &v1.ConfigFile{OS: "linux", Architecture: cmp.Or(image.Architecture, runtime.GOARCH), Config: image.Config}
	config.RootFS.Type = "layers"
	built, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON),
		config)
	if err == nil {
		built, err = mutate.AppendLayers(built, layers...)
	}
	if err != nil {
		return "", err
	}
	var top remote.Taggable = built
	if image.Architecture != "" {
		top = mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: built, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return reference.String(), remote.Push(reference, top, remote.WithAuth(&authn.Basic{Username: login, Password: login}))
}

var busyBox = sync.OnceValues(func() (v1.Layer, error) {
	program, err := exec.LookPath("busybox")
	if err != nil {
		return nil, err
	}
	applets, err := exec.Command(program, "--list").Output()
	if err != nil {
		return nil, err
	}
	text := func(content string) entry { return entry{tar.Header{Mode: 0o644}, []byte(content)} }
	link := func(to string) entry { return entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Linkname: to}} }
	entries := map[string]entry{
		"/etc/passwd": text("root:x:0:0::/:/bin/sh\napp:x:1000:1000::/:/bin/sh\n"), "/etc/group": text("root:x:0:\napp:x:1000:\n"),
		"/www/index.html": text("ok\n"), "/var/run": link("../run"),
		"/run": {Header: tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}}, "/tmp": {Header: tar.Header{Typeflag: tar.TypeDir, Mode: 0o1777}},
	}
	for applet := range strings.FieldsSeq(string(applets)) {
		entries["/bin/"+applet] = link("busybox")
	}
	return layerOf(map[string]string{"/bin/busybox": program}, entries)
})

type entry struct {
	tar.Header
	content []byte
}

var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

// layerOf packs files of this machine and further entries. It does not compress, which would cost more than it saves.
func layerOf(files map[string]string, more map[string]entry) (v1.Layer, error) {
	entries, files := map[string]entry{}, maps.Clone(files)
	maps.Copy(entries, more)
	for _, source := range maps.Clone(files) {
		if info, err := os.Stat(source); err == nil && info.Mode()&0o100 != 0 {
			// ldd fails on a program that loads no library.
			listing, _ := exec.Command("ldd", source).Output()
			for _, found := range libraryPath.FindAllStringSubmatch(string(listing), -1) {
				files[found[1]] = found[1]
			}
		}
	}
	for target, source := range files {
		content, err := os.ReadFile(source)
		if err != nil {
			return nil, err
		}
		entries[target] = entry{tar.Header{Mode: 0o755}, content}
	}
	for target := range maps.Clone(entries) {
		for folder := path.Dir(target); folder != "/"; folder = path.Dir(folder) {
			if _, listed := entries[folder]; !listed {
				entries[folder] = entry{Header: tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}}
			}
		}
	}
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	var err error
	for _, target := range slices.Sorted(maps.Keys(entries)) {
		file := entries[target]
		file.Name, file.Size = target[1:], int64(len(file.content))
		if err = archive.WriteHeader(&file.Header); err == nil {
			_, err = archive.Write(file.content)
		}
		if err != nil {
			break
		}
	}
	err = errors.Join(err, archive.Close())
	return static.NewLayer(packed.Bytes(), types.OCIUncompressedLayer), err
}

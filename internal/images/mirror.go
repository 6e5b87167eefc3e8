package images

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// Mirror says that nodes pull what is under one prefix from another.
type Mirror struct{ from, to string }

// ParseMirror reads FROM=TO. Each is a registry, with or without the start of a repository's path.
func ParseMirror(text string) (Mirror, error) {
	from, to, _ := strings.Cut(text, "=")
	mirror := Mirror{strings.TrimSuffix(from, "/"), strings.TrimSuffix(to, "/")}
	for _, prefix := range []string{mirror.from, mirror.to} {
		host, _, _ := strings.Cut(prefix, "/")
		if strings.Contains(prefix, "@") {
			// It may hold a password, so it is not repeated.
			return Mirror{}, errors.New("a mirror takes no login or digest: use docker login")
		} else if _, err := name.NewRepository(prefix + "/any"); err != nil || !isHost(host) {
			return Mirror{}, fmt.Errorf(
				"%q is not FROM=TO, each a registry with no scheme and an optional path, as in docker.io=mirror.example/hub", text)
		}
	}
	if rest, isHub := strings.CutPrefix(mirror.from, name.DefaultRegistry); isHub {
		mirror.from = dockerHub + rest
	}
	return mirror, nil
}

const dockerHub = "docker.io"

func isHost(text string) bool {
	return text == "localhost" || strings.ContainsAny(text, ".:") && !strings.HasSuffix(text, ":")
}

// rewrite applies the mirror with the longest prefix that ends where a part of the repository's full name does.
func rewrite(mirrors []Mirror, repository string) string {
	var best Mirror
	for _, mirror := range mirrors {
		if strings.HasPrefix(repository+"/", mirror.from+"/") && len(mirror.from) >= len(best.from) {
			best = mirror
		}
	}
	return best.to + strings.TrimPrefix(repository, best.from)
}

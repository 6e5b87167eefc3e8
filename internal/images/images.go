// Package images asks registries what an image is built for and whom it runs as. It fetches manifests and configurations, never a layer.
package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"golang.org/x/sync/errgroup"
	"k8s.io/kubernetes/pkg/util/parsers"

	"github.com/willrun/willrun/internal/cluster/surroundings"
)

// Options say how images are read.
type Options struct {
	Mirrors []Mirror
	// Offline leaves every image unknown.
	Offline bool
	// Keychain has the logins. The default is Docker's configuration with its credential helpers, and then Podman's.
	Keychain authn.Keychain
	// Timeout bounds the requests for one image.
	Timeout time.Duration
}

const (
	defaultTimeout = 20 * time.Second
	concurrency    = 8
	// largestConfig is far above any real image's configuration.
	largestConfig = 8 << 20
)

// Reader is a surroundings.ImageReader that asks about each image once.
type Reader struct {
	options Options
	puller  *remote.Puller
	answers sync.Map
	// unreachable holds why a registry did not answer, so that its other images do not each wait for it.
	unreachable sync.Map
}

// NewReader returns a reader that has made no request yet.
func NewReader(options Options) (*Reader, error) {
	if options.Keychain == nil {
		options.Keychain = authn.DefaultKeychain
	}
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	puller, err := remote.NewPuller(remote.WithAuthFromKeychain(options.Keychain), remote.WithUserAgent("willrun"),
		remote.WithRetryBackoff(remote.Backoff{Duration: 200 * time.Millisecond, Factor: 3, Steps: 2}))
	return &Reader{options: options, puller: puller}, err
}

// Read answers for each reference, in order.
func (r *Reader) Read(ctx context.Context, references ...string) []surroundings.Image {
	images := make([]surroundings.Image, len(references))
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, reference := range references {
		answer, _ := r.answers.LoadOrStore(reference, sync.OnceValue(func() surroundings.Image { return r.read(ctx, reference) }))
		group.Go(func() error {
			images[i] = answer.(func() surroundings.Image)()
			return nil
		})
	}
	_ = group.Wait() // A failure is part of its answer.
	return images
}

func (r *Reader) read(ctx context.Context, written string) (image surroundings.Image) {
	repository, tag, digest, err := parsers.ParseImageName(written)
	if err != nil {
		return surroundings.Image{Missing: "that is not a valid reference: " + innermost(err).Error()}
	}
	// With a digest, the tag is not looked at.
	source := rewrite(r.options.Mirrors, repository)
	version := ":" + tag
	if digest != "" {
		version = "@" + digest
	}
	if source != repository {
		image.Mirrored = source + version
	}
	reference, err := name.ParseReference(source + version)
	switch {
	case err != nil:
		image.Unknown = err.Error()
	case r.options.Offline:
		image.Unknown = "--offline lets willrun ask no registry"
	default:
		if image.Builds, err = r.builds(ctx, reference); err != nil {
			r.explain(ctx, reference, err, &image)
		}
	}
	return image
}

// get fetches a manifest and hands it to use, within the time for one image.
func (r *Reader) get(ctx context.Context, reference name.Reference, use func(*remote.Descriptor) error) error {
	registry := reference.Context().RegistryStr()
	if failure, failed := r.unreachable.Load(registry); failed {
		return failure.(error)
	}
	limited, stop := context.WithTimeout(ctx, r.options.Timeout)
	defer stop()
	descriptor, err := r.puller.Get(limited, reference)
	if err == nil {
		return use(descriptor)
	}
	var network *net.OpError
	if ctx.Err() == nil && limited.Err() != nil {
		err = fmt.Errorf("no answer within %s", r.options.Timeout)
		r.unreachable.Store(registry, err)
	} else if errors.As(err, &network) && network.Op == "dial" {
		err = innermost(network)
		r.unreachable.Store(registry, err)
	}
	return err
}

func (r *Reader) builds(ctx context.Context, reference name.Reference) (builds []surroundings.ImageBuild, err error) {
	err = r.get(ctx, reference, func(descriptor *remote.Descriptor) error {
		if !descriptor.MediaType.IsIndex() {
			config, err := configOf(descriptor)
			if err == nil {
				platform := &v1.Platform{OS: config.OS, Architecture: config.Architecture, OSVersion: config.OSVersion}
				builds = append(builds, build(platform, func(context.Context) (string, error) { return config.Config.User, nil }))
			}
			return err
		}
		index, err := descriptor.ImageIndex()
		if err != nil {
			return err
		}
		listing, err := index.IndexManifest()
		if err != nil {
			return err
		}
		for _, entry := range listing.Manifests {
			// BuildKit lists its attestations under the platform unknown/unknown.
			if platform := cmp.Or(entry.Platform, &v1.Platform{}); platform.OS != "unknown" {
				builds = append(builds, build(platform, r.userOf(reference.Context().Digest(entry.Digest.String()))))
			}
		}
		if len(builds) == 0 {
			return errors.New("its index lists no image")
		}
		return nil
	})
	return builds, err
}

// spellings are the other names of architectures that container runtimes accept.
var spellings = map[string]string{"x86_64": "amd64", "x86-64": "amd64", "aarch64": "arm64", "i386": "386", "armhf": "arm", "armel": "arm"}

func build(platform *v1.Platform, user func(context.Context) (string, error)) surroundings.ImageBuild {
	architecture := cmp.Or(spellings[platform.Architecture], platform.Architecture)
	return surroundings.ImageBuild{OS: platform.OS, Architecture: architecture, OSVersion: platform.OSVersion, User: user}
}

// userOf fetches a build only when its user is asked for, since registries count each manifest as a pull.
func (r *Reader) userOf(reference name.Digest) func(context.Context) (string, error) {
	var once sync.Once
	var user string
	var failure error
	return func(ctx context.Context) (string, error) {
		once.Do(func() {
			err := r.get(ctx, reference, func(descriptor *remote.Descriptor) error {
				config, err := configOf(descriptor)
				if err == nil {
					user = config.Config.User
				}
				return err
			})
			if err != nil {
				failure = errors.New(describe(reference.Context().RegistryStr(), err))
			}
		})
		return user, failure
	}
}

func configOf(descriptor *remote.Descriptor) (*v1.ConfigFile, error) {
	if !descriptor.MediaType.IsImage() {
		return nil, fmt.Errorf("its manifest is of the type %s", descriptor.MediaType)
	}
	image, err := descriptor.Image()
	if err != nil {
		return nil, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	} else if !manifest.Config.MediaType.IsConfig() {
		return nil, fmt.Errorf("it is an artifact of the type %s", manifest.Config.MediaType)
	} else if manifest.Config.Size < 0 || manifest.Config.Size > largestConfig {
		return nil, fmt.Errorf("its configuration claims %d bytes", manifest.Config.Size)
	}
	return image.ConfigFile()
}

// explain takes an image for missing only on the registry's own word. A bare 404 may be a proxy's.
func (r *Reader) explain(ctx context.Context, reference name.Reference, err error, image *surroundings.Image) {
	var answer *transport.Error
	if errors.As(err, &answer) && answer.StatusCode == http.StatusNotFound {
		for _, diagnostic := range answer.Errors {
			switch diagnostic.Code {
			case transport.ManifestUnknownErrorCode, "NOT_FOUND": // The second is Harbor's.
				image.Missing = "the registry does not have it"
				return
			case transport.NameUnknownErrorCode:
				login, err := authn.Resolve(ctx, r.options.Keychain, reference.Context())
				image.Missing, image.MayBePrivate = "the registry has no such repository", err != nil || login == authn.Anonymous
				return
			}
		}
	}
	image.Unknown = describe(reference.Context().RegistryStr(), err)
}

// describe repeats neither a response's body nor a URL, which may hold a token.
func describe(registry string, err error) string {
	var answer *transport.Error
	if !errors.As(err, &answer) {
		return fmt.Sprintf("registry %s could not be asked: %v", registry, innermost(err))
	}
	status := fmt.Sprint(answer.StatusCode, " ", http.StatusText(answer.StatusCode))
	if answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden {
		return fmt.Sprintf("registry %s refuses (%s): the repository is private or does not exist; try docker login %s",
			registry, status, registry)
	}
	return fmt.Sprintf("registry %s answers %s", registry, status)
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

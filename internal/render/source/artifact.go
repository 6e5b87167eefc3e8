package source

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/limit"
)

// ArtifactRef names a tarball of files in an OCI registry.
type ArtifactRef struct {
	URL string
	// Version is a tag, a digest, a range of versions, or "" for the tag latest.
	Version string
	// TagFilter narrows the tags that a range chooses from. It may be nil.
	TagFilter *regexp.Regexp
	// MediaType picks the layer. Without it the first is taken.
	MediaType string
	Access    Access
}

// Artifact returns the files of an OCI artifact.
func (f *Fetcher) Artifact(ctx context.Context, ref ArtifactRef) (*Tree, error) {
	ref.Version = cmp.Or(ref.Version, "latest")
	key := fmt.Sprint(canonical(ref.URL), " ", ref.Version, " ", ref.TagFilter, " ", ref.MediaType)
	return once(f.trees, "oci "+key, func() (*Tree, error) {
		if dir := f.Overridden(ref.URL); dir != "" {
			return LocalTree(dir), nil
		}
		layer, err := f.latest(f.cache.path("artifacts", key), func() ([]byte, error) { return f.pullArtifact(ctx, ref) })
		if err != nil {
			return nil, err
		}
		if f.offline && !isDigest(ref.Version) {
			f.note("%s at %s is the cached artifact; a newer one may exist", Redact(ref.URL), ref.Version)
		}
		tree, err := f.NewTree(canonical(ref.URL) + ":" + ref.Version)
		if err != nil {
			return nil, err
		}
		tree.Revision = fmt.Sprintf("%x", sha256.Sum256(layer))
		return tree, Unpack(layer, func(path string, data []byte) error { return writeWithin(tree.Dir, path, data) })
	})
}

func (f *Fetcher) pullArtifact(ctx context.Context, ref ArtifactRef) ([]byte, error) {
	repository, err := f.openRepository(strings.TrimSuffix(ref.URL, "/"), ref.Access)
	if err != nil {
		return nil, err
	}
	version := ref.Version
	if isRange(version) && !pinned(version) {
		tags, err := listTags(ctx, repository)
		if err != nil {
			return nil, err
		}
		if ref.TagFilter != nil {
			tags = slices.DeleteFunc(tags, func(tag string) bool { return !ref.TagFilter.MatchString(tag) })
		}
		if version, err = pickVersion(tags, version); err != nil {
			return nil, err
		}
	}
	if ref.MediaType == "" {
		return pullLayer(ctx, repository, version)
	}
	return pullLayer(ctx, repository, version, ref.MediaType)
}

// Unpack passes on the regular files of a gzipped tar file. Links are left out, as Flux leaves them out.
func Unpack(archive []byte, file func(path string, data []byte) error) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return errors.New("it is not a gzipped tar file")
	}
	const blockSize = 512 // A header takes one, so that empty files count too.
	entries := tar.NewReader(unzipped)
	for room := int64(limit.Artifact); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("its archive is damaged: %w", err)
		}
		if room -= blockSize + min(header.Size, limit.Artifact); room < 0 {
			return limit.Exceeded("its archive unpacks to more than the limit of %s", limit.Size(limit.Artifact))
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if !filepath.IsLocal(header.Name) {
			return fmt.Errorf("%s leads outside its archive", header.Name)
		}
		data, err := io.ReadAll(entries)
		if err != nil {
			return fmt.Errorf("its archive is damaged: %w", err)
		}
		if err := file(filepath.Clean(header.Name), data); err != nil {
			return err
		}
	}
}

package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/downloader"
	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/willrun/willrun/internal/inputfile"
)

func (f *Fetcher) repositories() []*repo.Entry {
	inputfile.Record(inputfile.Read, f.helm.RepositoryConfig)
	file, err := repo.LoadFile(f.helm.RepositoryConfig)
	if err != nil {
		return nil
	}
	return file.Repositories
}

// HasRepository reports whether `helm repo add` has given a repository this name.
func (f *Fetcher) HasRepository(name string) bool {
	_, _, err := f.configured(ChartRef{Repository: "@" + name})
	return err == nil
}

// configured fills in the URL and the credentials that Helm has for a repository, and returns the name if ref used it.
func (f *Fetcher) configured(ref ChartRef) (ChartRef, string, error) {
	alias, named := strings.CutPrefix(ref.Repository, "@")
	if !named {
		alias = ""
	}
	for _, entry := range f.repositories() {
		if entry == nil || named && entry.Name != alias {
			continue
		}
		if !named && strings.TrimSuffix(entry.URL, "/") != strings.TrimSuffix(ref.Repository, "/") {
			continue
		}
		access := &ref.Access
		if access.Username == "" {
			access.Username, access.Password = entry.Username, entry.Password
		}
		access.CAFile = cmp.Or(access.CAFile, entry.CAFile)
		access.CertFile, access.KeyFile = cmp.Or(access.CertFile, entry.CertFile), cmp.Or(access.KeyFile, entry.KeyFile)
		access.InsecureSkipTLSVerify = access.InsecureSkipTLSVerify || entry.InsecureSkipTLSVerify
		access.PassCredentials = access.PassCredentials || entry.PassCredentialsAll
		ref.Repository = entry.URL
		return ref, alias, nil
	}
	if named {
		return ref, "", fmt.Errorf("no Helm repository is named %q", alias)
	}
	return ref, "", nil
}

// downloadChart fetches a chart from a repository with an index, and returns its archive and its version.
func (f *Fetcher) downloadChart(ctx context.Context, ref ChartRef, alias string) ([]byte, string, error) {
	key := fmt.Sprintln(f.offline, alias, ref.Repository)
	index, err := once(f.Kept.indexes, key, func() (*repo.IndexFile, error) { return f.index(ctx, ref, alias) })
	if err != nil {
		return nil, "", err
	}
	entry, err := index.Get(ref.Name, ref.Version)
	if err != nil || len(entry.URLs) == 0 {
		return nil, "", missingChart(index, ref, alias)
	}
	if digest, err := hex.DecodeString(strings.TrimPrefix(entry.Digest, "sha256:")); err == nil && len(digest) == sha256.Size {
		helmCache := downloader.DiskCache{Root: f.helm.ContentCache}
		if path, err := helmCache.Get([sha256.Size]byte(digest), downloader.CacheChart); err == nil {
			if data, err := os.ReadFile(path); err == nil {
				return data, entry.Version, nil
			}
		}
	}
	if f.offline {
		return nil, "", ErrOffline
	}
	address, err := repo.ResolveReferenceURL(ref.Repository, entry.URLs[0])
	if err != nil {
		return nil, "", errors.New("the repository's index gives no valid URL for it")
	}
	if strings.HasPrefix(address, "oci://") {
		inRegistry := OCIChartRef(address)
		inRegistry.Version, inRegistry.Access.PlainHTTP = cmp.Or(inRegistry.Version, entry.Version), ref.Access.PlainHTTP
		return f.pullChart(ctx, inRegistry)
	}
	data, err := f.get(ctx, address, ref.Repository, ref.Access)
	return data, entry.Version, err
}

func missingChart(index *repo.IndexFile, ref ChartRef, alias string) error {
	message := "the repository has no chart of that name"
	if versions := index.Entries[ref.Name]; len(versions) > 0 {
		message = "the repository has no such version; its newest is " + versions[0].Version
	}
	if alias != "" {
		message += " (`helm repo update` refreshes its index)"
	}
	return errors.New(message)
}

// index reads a repository's index. For REPO/NAME that is, as in Helm, the one from the last `helm repo update`.
func (f *Fetcher) index(ctx context.Context, ref ChartRef, alias string) (*repo.IndexFile, error) {
	if alias != "" {
		if index, err := repo.LoadIndexFile(filepath.Join(f.helm.RepositoryCache, helmpath.CacheIndexFile(alias))); err == nil {
			return index, nil
		}
	}
	if f.offline {
		return nil, ErrOffline
	}
	address, err := repo.ResolveReferenceURL(ref.Repository, "index.yaml")
	if err != nil {
		return nil, errors.New("the repository's URL is not valid")
	}
	data, err := f.get(ctx, address, ref.Repository, ref.Access)
	if err != nil {
		return nil, err
	}
	// Helm parses an index only from a file.
	file, err := os.CreateTemp("", "willrun-index-*")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	index, err := repo.LoadIndexFile(file.Name())
	if err != nil {
		return nil, fmt.Errorf("%s is not the index of a chart repository", Redact(address))
	}
	return index, nil
}

package source

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	helmregistry "helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/willrun/willrun/internal/inputfile"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
)

// openRepository sets up ORAS as Helm's registry.NewClient does. That client itself pulls only charts, takes no
// context, and cannot list tags that are not versions.
func (f *Fetcher) openRepository(address string, access Access) (*remote.Repository, error) {
	if f.offline {
		return nil, ErrOffline
	}
	repository, err := remote.NewRepository(strings.TrimPrefix(address, "oci://"))
	if err != nil {
		return nil, errors.New("it is not a valid OCI reference")
	}
	config, err := access.tlsConfig()
	if err != nil {
		return nil, err
	}
	client := &auth.Client{
		Client: &http.Client{Timeout: requestTimeout, Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: config,
		}},
		Cache: auth.NewCache(),
	}
	if access.Username != "" {
		login := auth.Credential{Username: access.Username, Password: access.Password}
		client.Credential = auth.StaticCredential(repository.Reference.Registry, login)
	} else if client.Credential, err = f.storedCredentials(); err != nil {
		return nil, err
	}
	repository.Client, repository.PlainHTTP = client, access.PlainHTTP
	return repository, nil
}

// storedCredentials are those of `helm registry login`, and then those of `docker login`.
func (f *Fetcher) storedCredentials() (auth.CredentialFunc, error) {
	inputfile.Record(inputfile.Read, f.helm.RegistryConfig)
	helm, err := credentials.NewStore(f.helm.RegistryConfig, credentials.StoreOptions{})
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read", f.helm.RegistryConfig)
	}
	if docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		return credentials.Credential(credentials.NewStoreWithFallbacks(helm, docker)), nil
	}
	return credentials.Credential(helm), nil
}

func (a Access) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: a.InsecureSkipTLSVerify}
	if a.CertFile != "" || a.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(a.CertFile, a.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("--cert-file and --key-file: %w", manifest.PathError(err))
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if a.CAFile != "" {
		authorities, err := manifest.ReadBytes(a.CAFile)
		if err != nil {
			return nil, manifest.PathError(err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no certificate", a.CAFile)
		}
	}
	return config, nil
}

// pullChart fetches a chart from a registry, and returns its archive and its version.
func (f *Fetcher) pullChart(ctx context.Context, ref ChartRef) ([]byte, string, error) {
	repository, err := f.openRepository(ref.address(), ref.Access)
	if err != nil {
		return nil, "", err
	}
	version := ref.Version
	if isRange(version) && !pinned(version) {
		tags, err := listTags(ctx, repository)
		if err != nil {
			return nil, "", err
		}
		if version, err = pickVersion(tags, version); err != nil {
			return nil, "", err
		}
	}
	data, err := pullLayer(ctx, repository, version, helmregistry.ChartLayerMediaType, helmregistry.LegacyChartLayerMediaType)
	return data, version, err
}

// listTags undoes Helm's spelling of a version's plus sign, which a tag cannot hold.
func listTags(ctx context.Context, repository *remote.Repository) ([]string, error) {
	tags, err := registry.Tags(ctx, repository)
	for i, tag := range tags {
		tags[i] = strings.ReplaceAll(tag, "_", "+")
	}
	return tags, err
}

// pullLayer returns the first layer of one of the media types, or of any if none is given.
func pullLayer(ctx context.Context, repository *remote.Repository, reference string, mediaTypes ...string) ([]byte, error) {
	descriptor, body, err := repository.FetchReference(ctx, strings.ReplaceAll(reference, "+", "_"))
	if errors.Is(err, errdef.ErrNotFound) {
		return nil, fmt.Errorf("the registry has no %s of it", reference)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	if descriptor.Size > limit.Artifact {
		return nil, errors.New("its manifest is too large")
	}
	data, err := content.ReadAll(body, descriptor)
	if err != nil {
		return nil, err
	}
	var image ocispec.Manifest
	if err := json.Unmarshal(data, &image); err != nil {
		return nil, fmt.Errorf("its manifest is not valid: %w", err)
	}
	for _, layer := range image.Layers {
		if len(mediaTypes) == 0 || slices.Contains(mediaTypes, layer.MediaType) {
			if layer.Size > limit.Artifact {
				return nil, limit.Exceeded("its layer is larger than the limit of %s", limit.Size(limit.Artifact))
			}
			return content.FetchAll(ctx, repository, layer)
		}
	}
	return nil, fmt.Errorf("the artifact has no usable layer %s", strings.Join(mediaTypes, " or "))
}

package azure

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/willrun/willrun/internal/atomicfile"
)

// address is the URL of a template, such as https://HOST/kubernetes/FOLDER/v3/template.yaml.
type address struct {
	url                   *url.URL
	folder, version, file string
}

var versionFolder = regexp.MustCompile(`^v\d+$`)

func parseAddress(raw string) (address, error) {
	parsed, err := url.Parse(raw)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return address{}, errors.New("it names no template by an http or https URL, and embeds none")
	}
	split := splitAddress(parsed.Path)
	split.url = parsed
	return split, nil
}

func splitAddress(file string) address {
	folder := path.Dir(file)
	if versionFolder.MatchString(path.Base(folder)) {
		return address{folder: path.Base(path.Dir(folder)), version: path.Base(folder), file: path.Base(file)}
	}
	return address{folder: path.Base(folder), file: path.Base(file)}
}

// String leaves out the user and the query, where a storage account's signature would be.
func (a address) String() string { return a.url.Scheme + "://" + a.url.Host + a.url.EscapedPath() }

func (a address) howToSave() string {
	return fmt.Sprintf("save %s in a --policy-library folder as %s", a, strings.TrimPrefix(path.Join(a.folder, a.version, a.file), "/"))
}

const (
	fetchTimeout = 20 * time.Second
	maxFileSize  = 4 << 20
)

type fetcher struct {
	offline  bool
	cacheDir string
	// unreachable keeps an initiative from waiting for one dead host once for each of its members.
	unreachable map[string]error
}

// get hands a file to accept. Only what that takes is cached, and a URL that names a version is fetched once.
func (f *fetcher) get(ctx context.Context, address address, accept func([]byte) error) error {
	if (address.version != "" || f.offline) && f.fromCache(address, accept) {
		return nil
	}
	if f.offline {
		return errors.New("--offline")
	}
	text, err := f.download(ctx, address)
	if err == nil {
		err = accept(text)
	}
	if err == nil {
		f.store(address, text)
	} else if f.fromCache(address, accept) {
		return nil
	}
	return err
}

func (f *fetcher) cacheFile(address address) string {
	return filepath.Join(f.cacheDir, "azure-policy", fmt.Sprintf("%x.yaml", sha256.Sum256([]byte(address.url.String()))))
}

func (f *fetcher) fromCache(address address, accept func([]byte) error) bool {
	if f.cacheDir == "" {
		return false
	}
	text, err := os.ReadFile(f.cacheFile(address))
	return err == nil && accept(text) == nil
}

// store renames the file into place, so that concurrent runs never read half of one. A cache that cannot be
// written only costs another fetch.
func (f *fetcher) store(address address, text []byte) {
	file := f.cacheFile(address)
	if f.cacheDir != "" && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = atomicfile.Write(file, text, 0o600)
	}
}

func (f *fetcher) download(ctx context.Context, address address) ([]byte, error) {
	if err := f.unreachable[address.url.Host]; err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.url.String(), nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		f.unreachable[address.url.Host] = withoutURL(err)
		return nil, withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New("the server answered " + response.Status)
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxFileSize+1))
	if err == nil && len(text) > maxFileSize {
		err = errors.New("the file is larger than 4 MiB")
	}
	return text, err
}

func withoutURL(err error) error {
	if failure := (*url.Error)(nil); errors.As(err, &failure) {
		return failure.Err
	}
	return err
}

// Package examples holds the files of the manual's task pages, so that `willrun demo --files` can write them out.
package examples

import "embed"

// Files are made up, and their images do not exist.
//
//go:embed .willrun.yaml agent argocd clusters flux upgrade
var Files embed.FS

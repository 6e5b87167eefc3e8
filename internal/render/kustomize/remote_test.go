package kustomize

import "testing"

func TestSplitGitURL(t *testing.T) {
	for address, want := range map[string][2]string{
		"github.com/team/config/deploy/base":             {"https://github.com/team/config", "deploy/base"},
		"git::https://example.com/a/b/c.git/deploy":      {"https://example.com/a/b/c.git", "deploy"},
		"https://example.com/a/b/c//deploy":              {"https://example.com/a/b/c", "deploy"},
		"git@example.com:team/config.git//deploy":        {"git@example.com:team/config.git", "deploy"},
		"ssh://git@example.com:2222/team/config":         {"ssh://git@example.com:2222/team/config", ""},
		"https://example.com/org/project/_git/repo/base": {"https://example.com/org/project/_git/repo", "base"},
	} {
		if repository, within, _ := splitGitURL(address); [2]string{repository, within} != want {
			t.Errorf("%s is %s and %s", address, repository, within)
		}
	}
}

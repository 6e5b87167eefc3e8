package source

import (
	"cmp"
	"context"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file settles which branch a checkout's change is going into. Only that one means the working tree.

// baseVariable is the user's own word on it.
const baseVariable = "WILLRUN_BASE_BRANCH"

// The variables of GitHub and Gitea, GitLab, Bitbucket, Azure Pipelines, Buildkite, Drone, Woodpecker, Jenkins, CodeBuild and CircleCI.
var (
	baseVariables = []string{
		"GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME",
		"BITBUCKET_PR_DESTINATION_BRANCH", "SYSTEM_PULLREQUEST_TARGETBRANCH", "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
		"CI_COMMIT_TARGET_BRANCH", "CHANGE_TARGET", "CODEBUILD_WEBHOOK_BASE_REF",
	}
	branchVariables = []string{
		"GITHUB_REF", "CI_COMMIT_BRANCH", "BITBUCKET_BRANCH", "BUILD_SOURCEBRANCH", "BUILDKITE_BRANCH", "DRONE_BRANCH", "BRANCH_NAME",
		"CODEBUILD_WEBHOOK_HEAD_REF", "CIRCLE_BRANCH", "TRAVIS_BRANCH",
	}
	defaultVariables   = []string{"CI_DEFAULT_BRANCH", "BUILDKITE_PIPELINE_DEFAULT_BRANCH", "DRONE_REPO_BRANCH", "CI_REPO_DEFAULT_BRANCH"}
	repositoryOfTheJob = []string{
		"GITHUB_REPOSITORY", "CI_PROJECT_PATH", "BITBUCKET_REPO_FULL_NAME", "BUILD_REPOSITORY_URI",
		"BUILDKITE_REPO", "DRONE_REPO", "CI_REPO",
		"GIT_URL", "CODEBUILD_SOURCE_REPO_URL", "CIRCLE_REPOSITORY_URL", "TRAVIS_REPO_SLUG",
	}
)

// pullRequestMarks say that the job's branch is a pull request's base, as Drone and Travis have it.
var pullRequestMarks = []string{"DRONE_PULL_REQUEST", "TRAVIS_PULL_REQUEST"}

func firstSet(names []string) string {
	for _, name := range names {
		if value := os.Getenv(name); value != "" && value != "false" {
			return strings.TrimPrefix(value, headsPrefix)
		}
	}
	return ""
}

// mergeQueue matches the branch on which GitHub tests a queued pull request.
var mergeQueue = regexp.MustCompile(`^gh-readonly-queue/(.+)/pr-\d+-\w+$`)

// branches is what a checkout and its CI job say of the change.
type branches struct {
	// base is a pull request's, and leaves no other branch in question.
	base string
	// current is checked out, and upstream is the one that it follows.
	current, upstream string
	// standard is the default branch.
	standard string
}

func (r *ownRemote) readBranches(ctx context.Context) branches {
	var found branches
	found.current = r.ask(ctx, "branch", "--show-current")
	found.upstream = strings.TrimPrefix(r.ask(ctx, "config", "--get", "branch."+found.current+".merge"), headsPrefix)
	found.standard = strings.TrimPrefix(r.ask(ctx, "symbolic-ref", "--quiet", r.tracking("HEAD")), r.tracking(""))
	// A job may check out other repositories beside its own, and its variables say nothing of those.
	if own := firstSet(repositoryOfTheJob); own == "" || path.Base(canonical(own)) == path.Base(r.address) {
		found.base = firstSet(baseVariables)
		if firstSet(pullRequestMarks) != "" {
			found.base = cmp.Or(found.base, firstSet(branchVariables))
		}
		found.current = cmp.Or(found.current, firstSet(branchVariables))
		found.standard = cmp.Or(firstSet(defaultVariables), found.standard)
	}
	if queued := mergeQueue.FindStringSubmatch(found.current); queued != nil {
		found.base = queued[1]
	}
	found.base = cmp.Or(firstSet([]string{baseVariable}), found.base)
	return found
}

// defaultBranches gives the default branch, or where the checkout does not record it, the names that it may have.
func (r *ownRemote) defaultBranches() []string {
	if r.standard != "" {
		return []string{r.standard}
	}
	usual := []string{"main", "master"}
	held := slices.DeleteFunc(slices.Clone(usual), func(name string) bool { return r.refs[headsPrefix+name] == "" })
	switch {
	case len(held) == len(usual) && r.current == "master":
		return []string{"master"}
	case len(held) == len(usual) || len(held) == 1 && r.tracked[held[0]]:
		return held[:1]
	}
	return usual
}

// receivesChange reports whether a revision names the branch that the working tree is going into.
func (r *ownRemote) receivesChange(ctx context.Context, revision string) bool {
	name, defaults := strings.TrimPrefix(revision, headsPrefix), r.defaultBranches()
	switch {
	case r.base != "":
		return name == r.base || name == "HEAD" && slices.Contains(defaults, r.base)
	case name == "HEAD" || name == r.current || name == r.upstream || slices.Contains(defaults, name):
		return true
	case slices.Contains(defaults, r.current) || r.refs[headsPrefix+name] == "":
		return false
	}
	// A feature branch goes back into the branch that it was cut from.
	var trunks []string
	for _, trunk := range defaults {
		trunks = append(trunks, headsPrefix+trunk, r.tracking(trunk))
	}
	ahead, known := r.commitsBeyond(ctx, r.refs[headsPrefix+name])
	aheadOfDefault, _ := r.commitsBeyond(ctx, trunks...)
	return known && ahead < aheadOfDefault
}

// commitsBeyond counts the commits of HEAD that none of the revisions has.
func (r *ownRemote) commitsBeyond(ctx context.Context, revisions ...string) (count int, known bool) {
	arguments := slices.Concat([]string{"rev-list", "--count", "--ignore-missing", "HEAD", "--not"}, revisions, []string{"--"})
	count, err := strconv.Atoi(r.ask(ctx, arguments...))
	return count, err == nil
}

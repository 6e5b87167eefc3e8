package config

import (
	"slices"
	"strings"
	"time"

	"github.com/willrun/willrun/internal/finding"
)

// Matches reports whether a text fits a pattern in which * stands for any text. Unlike in path.Match that
// includes slashes, which the names of contexts and gaps have.
func Matches(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	text, fits := strings.CutPrefix(text, parts[0])
	if !fits || len(parts) == 1 {
		return fits && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, text, fits = strings.Cut(text, part); !fits {
			return false
		}
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}

func matchesIfStated(pattern, text string) bool { return pattern == "" || Matches(pattern, text) }

// Covers reports whether an entry is for a cluster.
func (s Scope) Covers(cluster string) bool {
	return len(s.Clusters) == 0 || slices.ContainsFunc(s.Clusters, func(pattern string) bool { return Matches(pattern, cluster) })
}

// Named returns the names of the clusters that fit a pattern.
func (c *Config) Named(pattern string) (names []string) {
	for _, one := range c.Clusters {
		if Matches(pattern, one.Name) {
			names = append(names, one.Name)
		}
	}
	return names
}

// Matches reports whether an object is one of these.
func (o Objects) Matches(object finding.Object) bool {
	return object != finding.Object{} && matchesIfStated(strings.ToLower(o.Kind), strings.ToLower(object.Kind)) &&
		matchesIfStated(o.Namespace, object.Namespace) && matchesIfStated(o.Name, object.Name)
}

// Matches reports whether a workload is one of these DaemonSets.
func (e EveryNode) Matches(workload finding.Object) bool {
	return Objects{Kind: "DaemonSet", Namespace: e.Namespace, Name: e.Name}.Matches(workload)
}

// IsFor reports whether the ignore is for a command.
func (i Ignore) IsFor(command string) bool {
	return len(i.Commands) == 0 || slices.Contains(i.Commands, command)
}

// Expired reports whether its last day is over.
func (i Ignore) Expired(now time.Time) bool {
	return i.Expires != "" && now.UTC().Format(time.DateOnly) > i.Expires
}

// MatchesFinding leaves the cluster, the command and the date to its caller.
func (i Ignore) MatchesFinding(found finding.Finding) bool {
	return i.Gap == "" && (i.Code == "" || i.Code == string(found.Code)) &&
		(i.Object == nil || *i.Object == Objects{} || i.Object.Matches(found.Object)) && strings.Contains(found.Message, i.Message)
}

// MatchesGap leaves the cluster, the command and the date to its caller.
func (i Ignore) MatchesGap(gap finding.Gap) bool { return i.Gap != "" && Matches(i.Gap, gap.What) }

package cli

import (
	"cmp"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
)

// member is one cluster of a run, before it is read. Its Snapshot is a path from the current folder, and is "" if it is live.
type member struct {
	config.Cluster
	// server is a live cluster's address, as the kubeconfig has it.
	server string
	// named is set if a flag has named it, and not the configuration.
	named bool
}

func (m *member) isLive() bool { return m.Snapshot == "" }

func (m *member) destination() install.Destination {
	if m.ArgoCD == nil {
		return install.Destination{Name: m.Name, Server: m.server}
	}
	return install.Destination{
		Name: cmp.Or(m.ArgoCD.Name, m.Name), Server: cmp.Or(m.ArgoCD.Server, m.server), Stated: true,
		Labels: m.ArgoCD.Labels, Annotations: m.ArgoCD.Annotations,
	}
}

// subject is what a command is about.
type subject int

const (
	// whatIsInstalled is looked for in the current context, unless --only names clusters of the configuration.
	whatIsInstalled subject = iota
	// whatIsToInstall is tried on the configuration's clusters.
	whatIsToInstall
)

// choose reads the configuration, and settles which clusters the command is about.
func (t *targetFlags) choose(cmd *cobra.Command, about subject) (err error) {
	if t.config, err = t.configFlags.load(cmd); err != nil {
		return err
	}
	isLive, err := t.isLive(cmd)
	if err != nil {
		return err
	}
	switch {
	case !isLive:
		t.members = t.snapshotMembers()
	case t.kubectl.chosenCluster() == "" && len(t.config.Clusters) > 0 && (about == whatIsToInstall || len(t.only) > 0):
		t.members = t.configuredMembers(about)
	case t.kubectl.chosenCluster() == "" && len(t.only) > 0:
		return usageError(cmd, "--only chooses among the clusters of %s or of the flags, and there are none", config.FileName)
	default:
		t.members, err = t.liveMembers(cmd)
	}
	if err == nil {
		err = t.narrow(cmd)
	}
	if err != nil {
		return err
	}
	if live := slices.DeleteFunc(slices.Clone(t.members), func(m *member) bool { return !m.isLive() }); len(live) > 1 {
		return t.kubectl.refuseForSeveral(cmd)
	}
	return nil
}

func (t *targetFlags) configuredMembers(about subject) (members []*member) {
	for _, entry := range t.config.Clusters {
		m := &member{Cluster: entry}
		if m.Snapshot != "" && (about == whatIsToInstall || m.Context == "") {
			m.Snapshot = t.config.Path(m.Snapshot)
		} else {
			m.Snapshot, m.server = "", t.kubectl.serverOf(m.Context)
		}
		members = append(members, m)
	}
	return members
}

// memberFor describes a cluster that a flag names as the configuration does, if that has it or one of its name.
func memberFor(settings *config.Config, name string, is func(config.Cluster) bool) *member {
	for _, matches := range []func(config.Cluster) bool{
		func(entry config.Cluster) bool { return is(entry) && entry.Name == name },
		is,
		func(entry config.Cluster) bool { return entry.Name == name },
	} {
		if i := slices.IndexFunc(settings.Clusters, matches); i >= 0 {
			return &member{Cluster: settings.Clusters[i], named: true}
		}
	}
	return &member{Cluster: config.Cluster{Name: name}, named: true}
}

func liveMemberFor(settings *config.Config, context string) *member {
	m := memberFor(settings, context, func(entry config.Cluster) bool { return entry.Context == context })
	m.Snapshot, m.Context = "", context
	return m
}

func (t *targetFlags) snapshotMembers() (members []*member) {
	for _, path := range t.snapshots {
		m := memberFor(t.config, cluster.NameOf(path), func(entry config.Cluster) bool {
			return entry.Snapshot != "" && sameFile(t.config.Path(entry.Snapshot), path)
		})
		// Reports and baselines tell clusters apart by name.
		if slices.ContainsFunc(members, func(other *member) bool { return other.Name == m.Name && other.Snapshot != path }) {
			m.Name = render.InputName(path)
		}
		m.Snapshot = path
		members = append(members, m)
	}
	return members
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return a == b || firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func (t *targetFlags) liveMembers(cmd *cobra.Command) (members []*member, err error) {
	contexts, err := t.kubectl.chosenContexts(cmd)
	for _, context := range contexts {
		m := liveMemberFor(t.config, context)
		m.server = t.kubectl.serverOf(context)
		members = append(members, m)
	}
	return members, err
}

// narrow applies --only.
func (t *targetFlags) narrow(cmd *cobra.Command) error {
	for _, pattern := range t.only {
		if !slices.ContainsFunc(t.members, func(m *member) bool { return config.Matches(pattern, m.Name) }) {
			return usageError(cmd, "--only %s matches none of the clusters: %s", pattern, namesOf(t.members))
		}
	}
	t.members = slices.DeleteFunc(t.members, func(m *member) bool { return !(config.Scope{Clusters: t.only}).Covers(m.Name) })
	return nil
}

// omitted returns the configuration's clusters that are not among the members.
func (t *targetFlags) omitted() []*member {
	return slices.DeleteFunc(t.configuredMembers(whatIsToInstall), func(entry *member) bool {
		return slices.ContainsFunc(t.members, func(m *member) bool { return m.Name == entry.Name })
	})
}

func namesOf(members []*member) string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return prose.Few(names, 12)
}

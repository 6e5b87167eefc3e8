package cli

import (
	"cmp"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/helmfile"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
	"github.com/willrun/willrun/internal/report"
)

// delivery is what goes to one cluster.
type delivery struct {
	inputs  []string
	options render.Options
}

// deliveries settles what goes to each member, from the arguments and the configuration, and takes out the members
// that get nothing.
func (t *targetFlags) deliveries(cmd *cobra.Command, arguments []string, options render.Options) (map[*member]delivery, error) {
	switch {
	case len(arguments) == 0 && len(t.config.Inputs) == 0 && t.config.File != "":
		return nil, usageError(cmd, "name a file, folder or chart to check, or list some as inputs in %s", t.config.File)
	case len(arguments) == 0 && len(t.config.Inputs) == 0:
		return nil, usageError(cmd, "name a file, folder or chart to check, or let `willrun init` draft a configuration")
	case len(arguments) == 0 && describesChart(options.Helm):
		return nil, usageError(cmd, "a flag for a Helm chart is given: name the chart")
	}
	options.OfferedSources = t.config.SourceFlags()
	deliveries, all := map[*member]delivery{}, t.members
	var idle []*member
	for _, m := range all {
		if deliveries[m] = deliveryTo(m, t.config, arguments, options); len(deliveries[m].inputs) == 0 {
			idle = append(idle, m)
		}
	}
	t.members = slices.DeleteFunc(slices.Clone(all), func(m *member) bool { return slices.Contains(idle, m) })
	switch {
	case len(t.members) == 0 && len(arguments) > 0:
		return nil, usageError(cmd, "%s sends none of these inputs to %s", t.config.File, namesOf(idle))
	case len(t.members) == 0, len(idle) > 0 && idle[0].named:
		return nil, usageError(cmd, "%s sends no input to %s", t.config.File, namesOf(idle))
	case len(idle) > 0 && len(arguments) == 0:
		cmd.PrintErrln(report.Plain("willrun: " + t.config.File + " sends no input to " + namesOf(idle) + "."))
	}
	return deliveries, nil
}

func describesChart(options helm.Options) bool {
	options.Access = source.Access{}
	return !reflect.ValueOf(options).IsZero()
}

func deliveryTo(m *member, settings *config.Config, arguments []string, options render.Options) delivery {
	var entries []config.Input
	covers := func(entry config.Input) bool { return entry.Covers(m.Name) }
	if len(arguments) == 0 {
		entries, options.Alone = only(settings.Inputs, covers), true
	} else {
		for _, entry := range only(settings.Inputs, covers) {
			options.Entries = append(options.Entries, pathOf(settings, entry))
		}
	}
	var unlisted []string
	for _, argument := range arguments {
		listed := only(settings.Inputs, func(entry config.Input) bool { return sameFile(pathOf(settings, entry), argument) })
		if covering := only(listed, covers); len(covering) > 0 {
			entries = append(entries, covering...)
		} else if len(listed) == 0 || m.named {
			unlisted = append(unlisted, argument)
		}
	}
	flags := options.Applying
	options.Applying = flags.Over(applyingOf(settings.Apply))
	// Flags for a chart describe the one input that is named, over what the configuration says of it.
	if len(entries) == 0 || len(arguments) > 1 && describesChart(options.Helm) {
		isSent := func(argument string) bool { return len(entries) > 0 || slices.Contains(unlisted, argument) }
		return delivery{only(arguments, isSent), options}
	}
	sent := delivery{options: options}
	sent.options.Helm = helm.Options{}
	var addons []string
	add := func(path string, own render.InputOptions) {
		if strings.HasPrefix(path, profile.AddonPrefix) {
			addons = append(addons, path)
		} else {
			sent.inputs, sent.options.Own = append(sent.inputs, path), append(sent.options.Own, own)
		}
	}
	for _, entry := range entries {
		own := render.InputOptions{Name: render.InputName(entry.Path), Namespace: entry.Namespace}
		own.Helm, own.Applying = helmOptionsOf(settings, entry, options.Helm), flags.Over(applyingOf(entry.Apply))
		own.Helmfile = helmfile.Options{
			Environment: entry.Helmfile.Environment, Selectors: entry.Helmfile.Selectors,
			StateValues: entry.Helmfile.StateValues, StateValuesFiles: settings.Paths(entry.Helmfile.StateValuesFiles),
		}
		if len(arguments) > 0 {
			own.Namespace = cmp.Or(options.Namespace, own.Namespace)
		}
		add(pathOf(settings, entry), own)
	}
	for _, argument := range unlisted {
		add(argument, render.InputOptions{})
	}
	// Own has no entry for an add-on, which is not rendered.
	sent.inputs = append(sent.inputs, addons...)
	return sent
}

func applyingOf(stated config.Apply) install.Flags {
	flags := install.Flags{
		HelmVersion: stated.HelmVersion, ForceConflicts: stated.ForceConflicts, Force: stated.Force, FieldManager: stated.FieldManager,
	}
	if stated.ServerSide != nil {
		flags.ServerSide = strconv.FormatBool(*stated.ServerSide)
	}
	return flags
}

func only[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// pathOf gives an input as an argument would name it from the current folder.
func pathOf(settings *config.Config, entry config.Input) string {
	path := settings.Path(entry.Path)
	_, err := os.Stat(path)
	if entry.Repo != "" || strings.HasPrefix(entry.Path, profile.AddonPrefix) || err != nil && strings.Count(entry.Path, "/") == 1 {
		return entry.Path
	}
	return path
}

// helmOptionsOf lays the command line's flags over an input's.
func helmOptionsOf(settings *config.Config, entry config.Input, flags helm.Options) helm.Options {
	merged := flags
	merged.Release = cmp.Or(flags.Release, entry.Release)
	merged.Repo, merged.Version = cmp.Or(flags.Repo, entry.Repo), cmp.Or(flags.Version, entry.Version)
	merged.Values.ValueFiles = slices.Concat(settings.Paths(entry.Values), flags.Values.ValueFiles)
	merged.Values.Values = slices.Concat(entry.Set, flags.Values.Values)
	merged.CreateNamespace, merged.SkipCRDs = flags.CreateNamespace || entry.CreateNamespace, flags.SkipCRDs || entry.SkipCRDs
	merged.NoHooks, merged.DependencyUpdate = flags.NoHooks || entry.NoHooks, flags.DependencyUpdate || entry.DependencyUpdate
	if _, err := os.Stat(settings.Path(entry.Path)); err == nil && entry.Repo == "" {
		// Credentials on the command line are for the remote charts.
		merged.Access = source.Access{}
	}
	return merged
}

// asFlags gives the delivery the form that a command line would, if it has one.
func (d delivery) asFlags() (delivery, bool) {
	own := d.options.Own
	d.options.Own = nil
	if len(own) == 0 {
		return d, true
	}
	d.options.Namespace, d.options.Helm = cmp.Or(own[0].Namespace, d.options.Namespace), own[0].Helm
	d.options.Applying, d.options.Helmfile = own[0].Applying.Over(d.options.Applying), d.options.Helmfile.Over(own[0].Helmfile)
	return d, len(own) == 1 || !slices.ContainsFunc(own, func(one render.InputOptions) bool {
		return one.Namespace != own[0].Namespace || one.Applying != own[0].Applying || describesChart(one.Helm) || !one.Helmfile.IsZero()
	})
}

// fleet describes the members, in their order, and then the configuration's other clusters.
func (t *targetFlags) fleet(arguments []string, options render.Options) (clusters fleet.Clusters) {
	for _, m := range t.members {
		clusters = append(clusters, &fleet.Cluster{Name: m.Name, Destination: m.destination()})
	}
	for _, m := range t.omitted() {
		hasInputs := len(deliveryTo(m, t.config, arguments, options).inputs) > 0
		clusters = append(clusters, &fleet.Cluster{Name: m.Name, Destination: m.destination(), Omitted: hasInputs})
	}
	return clusters
}

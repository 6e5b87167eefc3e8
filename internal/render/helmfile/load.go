package helmfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/render/install"
)

// load asks helmfile for the releases. A *install.Refusal says why willrun cannot.
func (i Installer) load(env install.Env, name string) ([]*state, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	c, err := newCommand(env.Files, name)
	if err != nil {
		return nil, err
	}
	defer c.close()
	written := sources{}
	written.add(env.Files, path, filepath.Dir(path))
	learnVariables(env, written)
	if safe, differs := written.disarm(); differs {
		if err := c.writeCopy(safe); err != nil {
			return nil, c.cannotCheck(fmt.Sprintf("its hooks and secrets can be left out only in a copy, which was not made: %v", err))
		}
		path = c.inCopy(path)
	}
	flags := i.flagsFor(path)
	selected := slices.Concat(flags, repeated("--selector", i.Options.Selectors))
	if err := c.refuseHooks(path, selected); err != nil {
		return nil, err
	}
	states, err := c.build(selected)
	if err != nil {
		return nil, err
	}
	for _, one := range states {
		one.readWritten(env.Files, shownAs(one.file, name))
	}
	if written.has(storeRef) || slices.ContainsFunc(states, (*state).hasEnvironmentSecrets) {
		env.Out.AddStandIn(sourceNamed(name), "each secret of "+name)
	}
	return states, c.fillTemplates(states, flags)
}

// flagsFor leaves out the selectors.
func (i Installer) flagsFor(path string) []string {
	flags := []string{"--file=" + path, "--no-color", "--sequential-helmfiles", "--allow-no-matching-release"}
	options := Options{Environment: i.Options.Environment}
	for _, file := range i.Options.StateValuesFiles {
		options.StateValuesFiles = append(options.StateValuesFiles, install.RealPath(file))
	}
	return slices.Concat(flags, options.Flags(), repeated("--state-values-set", i.Options.StateValues))
}

// shownAs spells a file as the user has spelt the helmfile: from the current folder, or whole.
func shownAs(file, helmfile string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, file); err == nil && !filepath.IsAbs(helmfile) {
		return relative
	}
	return file
}

var variable = regexp.MustCompile("(?:requiredEnv|env) +\\\\?[\"`](\\w+)")

// learnVariables shows the scrubber the variables that templates read. It goes by their names.
func learnVariables(env install.Env, written sources) {
	for _, text := range written {
		for _, match := range variable.FindAllSubmatch(text, -1) {
			env.Scrubber.LearnValue(map[string]any{string(match[1]): os.Getenv(string(match[1]))})
		}
	}
}

// refuseHooks looks for a hook that the copy has not disarmed: one that a template makes, or that a file outside the copy has.
// `list --skip-charts` runs none. It logs each template's result, and where it has put a remote file.
func (c *command) refuseHooks(path string, flags []string) error {
	list := append(slices.Clone(flags), "list", "--skip-charts")
	_, log, err := c.run(append(list, "--debug")...)
	if _, failed := errors.AsType[*failure](err); failed {
		// The message must not come from that log.
		if _, _, err = c.run(list...); err == nil {
			err = &failure{c.name, "it fails only with --debug"}
		}
	}
	if err != nil {
		return err
	}
	read, disk, top := sources{}, &install.Files{}, filepath.Dir(path)
	read.add(disk, path, top)
	read.addNamed(disk, pathLike.FindAll(log, -1), top, top)
	if armedHook.Match(log) || read.has(armedHook) {
		return c.cannotCheck("a template or a file from elsewhere gives it a prepare or cleanup hook, which helmfile would run; " +
			"to allow that, run `helmfile template --include-crds | willrun check -`")
	}
	return nil
}

var stateHeader = regexp.MustCompile(`(?m)^---\n#  Source: (.*)\n`)

// build returns the states that `helmfile build` prints, in the order in which helmfile installs them.
func (c *command) build(flags []string, own ...string) (states []*state, err error) {
	printed, _, err := c.run(slices.Concat(flags, []string{"--chart=" + c.path("chart"), "build"}, own)...)
	if err != nil {
		return nil, err
	}
	text := c.restore(string(printed))
	documents := stateHeader.Split(text, -1)[1:]
	for i, header := range stateHeader.FindAllStringSubmatch(text, -1) {
		one := &state{file: header[1]}
		if yaml.Unmarshal([]byte(documents[i]), one) != nil {
			// The parser's message may quote a value.
			return nil, &failure{c.name, "willrun cannot read what `helmfile build` prints"}
		}
		for _, release := range one.Releases {
			release.state = one
		}
		states = append(states, one)
	}
	return states, nil
}

// fillTemplates has helmfile read the values files that only it can: templates and remote files.
func (c *command) fillTemplates(states []*state, flags []string) error {
	type identity struct{ file, release string }
	waiting := map[identity][]*release{}
	for _, one := range states {
		for _, release := range one.Releases {
			if release.isEnabled() && release.isInstalled() && slices.ContainsFunc(release.Values, needsHelmfile) {
				key := identity{one.file, release.id()}
				waiting[key], flags = append(waiting[key], release), append(flags, "--selector=name="+release.Name)
			}
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	filled, err := c.build(flags, "--embed-values")
	for _, one := range filled {
		for _, release := range one.Releases {
			// One file may be included several times, with other values.
			if key := (identity{one.file, release.id()}); len(waiting[key]) > 0 {
				waiting[key][0].embedded, waiting[key] = release.Values, waiting[key][1:]
			}
		}
	}
	return err
}

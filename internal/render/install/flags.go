package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/pflag"
)

// Flags say how the user runs Helm and kubectl on the inputs. Argo CD and Flux go by their own resources.
type Flags struct {
	// HelmVersion is 3 or 4, or 0 if it is not said.
	HelmVersion int
	// ServerSide is true, false or auto, or "" if it is not said.
	ServerSide            string
	ForceConflicts, Force bool
	FieldManager          string
}

// AddFlags defines the flags, by the names that Helm and kubectl have.
func (f *Flags) AddFlags(flags *pflag.FlagSet) {
	flags.IntVar(&f.HelmVersion, "helm-version", 0, "the major `version` of the Helm that installs the chart: 3 or 4")
	flags.StringVar(&f.ServerSide, "server-side", "", "Helm or kubectl applies server-side: `true`, false, or Helm's auto")
	flags.Lookup("server-side").NoOptDefVal = "true"
	flags.BoolVar(&f.ForceConflicts, "force-conflicts", false, "server-side apply takes the fields that another manager owns")
	flags.BoolVar(&f.Force, "force", false, "Helm replaces each object; kubectl deletes one that it cannot change, and makes it again")
	flags.BoolVar(&f.Force, "force-replace", false, "Helm 4's name for --force")
	flags.StringVar(&f.FieldManager, "field-manager", "", "the `name` of kubectl's field manager")
}

// Over returns the flags, with those that are not said taken from others.
func (f Flags) Over(lower Flags) Flags {
	return Flags{
		cmp.Or(f.HelmVersion, lower.HelmVersion), cmp.Or(f.ServerSide, lower.ServerSide),
		f.ForceConflicts || lower.ForceConflicts, f.Force || lower.Force, cmp.Or(f.FieldManager, lower.FieldManager),
	}
}

// Check refuses a value that no tool takes.
func (f Flags) Check() error {
	if f.HelmVersion != 0 && f.HelmVersion != 3 && f.HelmVersion != 4 {
		return fmt.Errorf("--helm-version %d: it must be 3 or 4", f.HelmVersion)
	} else if !slices.Contains([]string{"", "true", "false", "auto"}, f.ServerSide) {
		return fmt.Errorf("--server-side=%s: it must be true, false or auto", f.ServerSide)
	}
	return nil
}

// ForHelm says how `helm upgrade --install` applies with these flags.
func (f Flags) ForHelm() (Apply, error) {
	how := Apply{Method: HelmAuto, Manager: "helm", ForceConflicts: f.ForceConflicts, ForceReplace: f.Force}
	switch {
	case f.HelmVersion == 3 && (f.ServerSide == "true" || f.ForceConflicts):
		return how, errors.New("--helm-version 3: Helm 3 has no server-side apply, so leave out --server-side and --force-conflicts")
	case f.ForceConflicts && (f.ServerSide == "false" || f.Force):
		return how, errors.New("--force-conflicts is for server-side apply: Helm refuses it with --server-side=false or --force-replace")
	case f.HelmVersion == 3 || f.ServerSide == "false":
		how.Method = HelmPatch
	case f.ServerSide == "true":
		how.Method = ServerSide
	}
	how.Presumed = f.HelmVersion == 0 && f.ServerSide == "" && !f.ForceConflicts
	return how, nil
}

// ForKubectl says how `kubectl apply` applies with these flags.
func (f Flags) ForKubectl() (Apply, error) {
	how := Apply{Manager: f.FieldManager, ForceConflicts: f.ForceConflicts, Force: f.Force}
	switch {
	case f.ForceConflicts && f.ServerSide != "true":
		return how, errors.New("--force-conflicts is for server-side apply: kubectl needs --server-side with it")
	case f.Force && f.ServerSide == "true":
		return how, errors.New("--force is for client-side apply: kubectl refuses it with --server-side")
	case f.ServerSide == "true":
		how.Method = ServerSide
	}
	how.Presumed = (f.ServerSide == "" || f.ServerSide == "auto") && !f.Force
	return how, nil
}

// OfHelm returns the flags as Helm takes them.
func (f Flags) OfHelm() (words []string) {
	if f.ServerSide != "" && f.HelmVersion != 3 {
		words = append(words, "--server-side="+f.ServerSide)
	}
	return append(words, f.forcing()...)
}

// OfKubectl returns the flags as `kubectl apply` takes them.
func (f Flags) OfKubectl() (words []string) {
	if serverSide, _ := strconv.ParseBool(f.ServerSide); serverSide {
		words = append(words, "--server-side")
	}
	if f.FieldManager != "" {
		words = append(words, "--field-manager="+f.FieldManager)
	}
	return append(words, f.forcing()...)
}

func (f Flags) forcing() []string {
	switch {
	case f.ForceConflicts:
		return []string{"--force-conflicts"}
	case f.Force:
		return []string{"--force"}
	}
	return nil
}

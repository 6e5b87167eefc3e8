package cli_test

import (
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/loader"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/cli-runtime/pkg/genericclioptions"
)

const helmUser = "helm"

// helm runs Helm's own actions on the release "app". With ! the action must fail.
//
//	helm NAMESPACE install|upgrade CHART [KEY=VALUE,...]
//	helm NAMESPACE status STATUS       set the last revision's status
//	helm NAMESPACE rewrite OLD NEW     replace text in its stored manifest
func (l liveScript) helm(ts *testscript.TestScript, negated bool, args []string) {
	flags := genericclioptions.NewConfigFlags(false)
	flags.KubeConfig, flags.Namespace = new(l.plane.User(l.t, helmUser, "system:masters")), &args[0]
	flags.CacheDir = new(ts.MkAbs(".helm-cache"))
	configuration := action.NewConfiguration()
	ts.Check(configuration.Init(flags, args[0], "secret"))
	err := runHelm(ts, configuration, args[0], args[1], args[2:])
	if (err != nil) != negated {
		ts.Fatalf("helm %s: %v", args[1], err)
	}
}

func runHelm(ts *testscript.TestScript, configuration *action.Configuration, namespace, verb string, args []string) error {
	if verb == "status" || verb == "rewrite" {
		last, err := configuration.Releases.Last("app")
		ts.Check(err)
		if release := last.(*releasev1.Release); verb == "status" {
			release.Info.Status = common.Status(args[0])
		} else {
			release.Manifest = strings.ReplaceAll(release.Manifest, args[0], args[1])
		}
		return configuration.Releases.Update(last)
	}
	chart, err := loader.Load(ts.MkAbs(args[0]))
	ts.Check(err)
	values, err := strvals.Parse(strings.Join(args[1:], ","))
	ts.Check(err)
	if verb == "install" {
		install := action.NewInstall(configuration)
		install.ReleaseName, install.Namespace, install.WaitStrategy = "app", namespace, kube.HookOnlyStrategy
		_, err = install.Run(chart, values)
		return err
	}
	upgrade := action.NewUpgrade(configuration)
	upgrade.Namespace, upgrade.WaitStrategy = namespace, kube.HookOnlyStrategy
	_, err = upgrade.Run("app", chart, values)
	return err
}

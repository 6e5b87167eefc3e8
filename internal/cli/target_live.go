package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/inputfile"
	"github.com/willrun/willrun/internal/render/install"

	// kubectl's one built-in auth provider, OIDC. All others are programs that the kubeconfig names.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
)

// kubectlFlags are kubectl's own flags for choosing a cluster and a user, but for the namespace.
type kubectlFlags struct {
	set        *pflag.FlagSet
	kubeconfig string
	timeout    string
	overrides  clientcmd.ConfigOverrides
	// contexts holds each --context. A command about one cluster takes the last, as kubectl does.
	contexts    []string
	allContexts bool
	// asInstaller means that --as names who installs, and not only who reads.
	asInstaller bool
}

// contextFlag is kubectl's --context, and remembers each use.
type contextFlag struct {
	pflag.Value
	each *[]string
}

func (f contextFlag) Set(name string) error {
	if name != "" && !slices.Contains(*f.each, name) {
		*f.each = append(*f.each, name)
	}
	return f.Value.Set(name)
}

// addKubectlFlags binds client-go's overrides and not cli-runtime's flags, which write a cache and fall back
// to localhost:8080 when there is no kubeconfig.
func addKubectlFlags(cmd *cobra.Command) *kubectlFlags {
	k := &kubectlFlags{set: pflag.NewFlagSet("kubectl", pflag.ContinueOnError)}
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace, names.Timeout = clientcmd.FlagInfo{}, clientcmd.FlagInfo{}
	// Helm has flags of these names, and no API server has taken passwords since 1.19.
	names.AuthOverrideFlags.Username, names.AuthOverrideFlags.Password = clientcmd.FlagInfo{}, clientcmd.FlagInfo{}
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&k.overrides, k.set, names)
	k.set.StringVar(&k.kubeconfig, "kubeconfig", "", "")
	k.set.StringVar(&k.timeout, "request-timeout", live.DefaultTimeout.String(), "")
	shown := map[string]string{
		"kubeconfig":      "the kubeconfig `file` (default: $KUBECONFIG, or ~/.kube/config)",
		"context":         "the kubeconfig context's `name` (default: the current one); kubectl's other connection flags work too",
		"as":              "the `user` to impersonate",
		"request-timeout": "the `time` that one request to the API server may take; 0 means no limit",
	}
	k.set.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden, flag.Usage = shown[flag.Name] == "", cmp.Or(shown[flag.Name], flag.Usage)
	})
	k.set.Lookup("context").Value = contextFlag{k.set.Lookup("context").Value, &k.contexts}
	cmd.Flags().AddFlagSet(k.set)
	completeFlag(cmd, "context", k.contextNames)
	return k
}

// withSeveral lets a command take several contexts.
func (k *kubectlFlags) withSeveral(cmd *cobra.Command) *kubectlFlags {
	k.set.Lookup("context").Usage = "the kubeconfig context's `name` (repeat for several; default: the current one); " +
		"kubectl's other connection flags work too"
	k.set.BoolVar(&k.allContexts, "all-contexts", false, "every context of the kubeconfig")
	cmd.Flags().AddFlag(k.set.Lookup("all-contexts"))
	return k
}

// withInstaller makes --as the user whose rights the install has.
func (k *kubectlFlags) withInstaller() {
	k.asInstaller = true
	k.set.Lookup("as").Usage = "the `user` who installs, whose rights are then checked (default: an administrator)"
	groups := k.set.Lookup("as-group")
	groups.Hidden, groups.Usage = false, "a `group` of the user who installs (repeatable)"
}

// installer returns the user of --as and --as-group.
func (k *kubectlFlags) installer(cmd *cobra.Command) (install.Identity, error) {
	as := install.Identity{User: k.overrides.AuthInfo.Impersonate, Groups: k.overrides.AuthInfo.ImpersonateGroups}
	if as.User == "" && len(as.Groups) > 0 {
		return as, usageError(cmd, "--as-group needs --as, which names the user")
	}
	return as, nil
}

// refuseForSeveral keeps one cluster's address or credentials from being used for the others.
func (k *kubectlFlags) refuseForSeveral(cmd *cobra.Command) error {
	for _, name := range []string{"cluster", "server", "token"} {
		if k.set.Changed(name) {
			return usageError(cmd, "--%s is for one cluster, and there are several", name)
		}
	}
	return nil
}

func (k *kubectlFlags) loader(context string) clientcmd.ClientConfig {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), k.overrides
	rules.ExplicitPath, rules.MigrationRules, overrides.CurrentContext = k.kubeconfig, nil, context
	inputfile.Record(inputfile.Read, rules.GetLoadingPrecedence()...)
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)
}

// noContext stands for the cluster of --server, or of the pod that willrun runs in.
const noContext = "cluster"

// chosenContexts returns those that the flags name, or else the current one.
func (k *kubectlFlags) chosenContexts(cmd *cobra.Command) ([]string, error) {
	if len(k.contexts) > 0 && k.allContexts {
		return nil, usageError(cmd, "give --context or --all-contexts, not both")
	} else if len(k.contexts) > 0 {
		return k.contexts, nil
	}
	raw, err := k.loader("").RawConfig()
	switch {
	case err != nil:
		return nil, explainKubeconfig(cmd, err)
	case !k.allContexts:
		return []string{cmp.Or(raw.CurrentContext, noContext)}, nil
	case len(raw.Contexts) == 0:
		return nil, usageError(cmd, "the kubeconfig has no context")
	}
	return slices.Sorted(maps.Keys(raw.Contexts)), nil
}

// serverOf returns the address of a context's cluster, or "".
func (k *kubectlFlags) serverOf(context string) string {
	raw, err := k.loader("").RawConfig()
	if err != nil || raw.Contexts[context] == nil || raw.Clusters[raw.Contexts[context].Cluster] == nil {
		return ""
	}
	return cmp.Or(k.overrides.ClusterInfo.Server, raw.Clusters[raw.Contexts[context].Cluster].Server)
}

// chosenCluster names a flag in use that picks a live cluster, or returns "".
func (k *kubectlFlags) chosenCluster() string {
	for _, name := range []string{"context", "all-contexts", "cluster", "server"} {
		if k.set.Changed(name) {
			return "--" + name
		}
	}
	return ""
}

// connect returns a client for the chosen context, and that context's namespace.
func (k *kubectlFlags) connect(cmd *cobra.Command) (client *live.Client, namespace string, err error) {
	return k.connectTo(cmd, k.overrides.CurrentContext)
}

// connectTo is connect for a context by its name.
func (k *kubectlFlags) connectTo(cmd *cobra.Command, context string) (client *live.Client, namespace string, err error) {
	if raw, _ := k.loader("").RawConfig(); context == noContext && raw.Contexts[context] == nil && len(k.contexts) == 0 {
		context = ""
	}
	loader := k.loader(context)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, "", explainKubeconfig(cmd, err)
	}
	inputfile.Record(inputfile.Read, config.CAFile, config.CertFile, config.KeyFile, config.BearerTokenFile)
	if config.Timeout, err = parseTimeout(k.timeout); err != nil {
		return nil, "", usageError(cmd, "%s", err)
	}
	if as := k.overrides.AuthInfo; as.Impersonate != "" {
		// A pod's own configuration ignores these overrides.
		config.Impersonate = rest.ImpersonationConfig{UserName: as.Impersonate, UID: as.ImpersonateUID, Groups: as.ImpersonateGroups}
		if k.asInstaller {
			live.ReadAsSelfToo(config)
		}
	}
	// Both were loaded without an error above.
	raw, _ := loader.RawConfig()
	namespace, _, _ = loader.Namespace()
	client, err = live.Connect(cmd.Context(), cmp.Or(context, raw.CurrentContext, noContext), config)
	return client, cmp.Or(namespace, "default"), err
}

func parseTimeout(text string) (time.Duration, error) {
	timeout, err := clientcmd.ParseTimeout(text)
	if err != nil || timeout < 0 {
		return 0, fmt.Errorf("--request-timeout %s is not a time such as 30s or 2m", text)
	}
	return cmp.Or(timeout, 24*time.Hour), nil
}

func explainKubeconfig(cmd *cobra.Command, err error) error {
	if !clientcmd.IsEmptyConfig(err) {
		return errors.New("the kubeconfig cannot be used: " + strings.TrimPrefix(err.Error(), "invalid configuration: "))
	}
	if cmd.Flags().Lookup("snapshot") != nil {
		return usageError(cmd, "no kubeconfig has a current context: name the cluster with --snapshot, --kubeconfig or --context")
	}
	return usageError(cmd, "no kubeconfig has a current context: name the cluster with --kubeconfig or --context")
}

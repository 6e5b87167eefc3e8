package config

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

func (a Apply) validate(at string, faults *faults) {
	if a.HelmVersion != 0 && a.HelmVersion != 3 && a.HelmVersion != 4 {
		faults.add(at+".helmVersion", "it must be 3 or 4")
	}
}

// validate finds what is wrong with a file that has the right shape.
func (c *Config) validate(faults *faults) {
	for i, one := range c.Clusters {
		at := entry("clusters", i)
		if slices.IndexFunc(c.Clusters, func(other Cluster) bool { return other.Name == one.Name }) < i {
			faults.add(at, "there is another cluster named %s", one.Name)
		}
		if one.Snapshot == "" && one.Context == "" {
			faults.add(at, "it needs snapshot or context")
		}
		if release, err := version.ParseGeneric(one.KubeVersion); one.KubeVersion != "" && (err != nil || release.Major() != 1) {
			faults.add(at+".kubeVersion", "%q is not a Kubernetes version such as 1.34", one.KubeVersion)
		}
	}
	for i, input := range c.Inputs {
		c.validateScope(input.Scope, entry("inputs", i), faults)
		input.Apply.validate(entry("inputs", i)+".apply", faults)
	}
	c.Apply.validate("apply", faults)
	for i, ignore := range c.Ignore {
		ignore.validate(entry("ignore", i), faults)
	}
	for i, webhook := range c.TrustedWebhooks {
		c.validateScope(webhook.Scope, entry("trustedWebhooks", i), faults)
	}
	for i, daemons := range c.EveryNode {
		c.validateScope(daemons.Scope, entry("everyNode", i), faults)
		if _, err := labels.Parse(daemons.Nodes); err != nil {
			faults.add(entry("everyNode", i)+".nodes", "it is not a label selector: %v", err)
		}
	}
	for i, pool := range c.NodePools {
		c.validateScope(pool.Scope, entry("nodePools", i), faults)
		if err := pool.template().Validate(); err != nil {
			faults.add(entry("nodePools", i), "%s", strings.ReplaceAll(err.Error(), "\n", "; "))
		}
	}
	for i, server := range c.APIServer {
		at := entry("apiServer", i)
		c.validateScope(server.Scope, at, faults)
		if _, _, valid := server.portRange(); !valid && server.ServiceNodePortRange != "" {
			faults.add(at+".serviceNodePortRange", "%q is not a range of ports such as 30000-32767", server.ServiceNodePortRange)
		}
		if server.PodSecurity != nil {
			if _, err := server.PodSecurity.Defaults.policy(); err != nil {
				faults.add(at+".podSecurity.defaults", "a version must be latest, or such as v1.34")
			}
		}
	}
}

// validateScope refuses a name that matches no cluster: a misspelt one would quietly leave something unchecked.
func (c *Config) validateScope(scope Scope, at string, faults *faults) {
	scope.refuseEmpty(at, faults)
	for i, pattern := range scope.Clusters {
		if len(c.Clusters) > 0 && len(c.Named(pattern)) == 0 {
			faults.add(entry(at+".clusters", i), "%s matches none of the clusters: %s", pattern, strings.Join(c.Named("*"), ", "))
		}
	}
}

func (s Scope) refuseEmpty(at string, faults *faults) {
	if s.Clusters != nil && len(s.Clusters) == 0 {
		faults.add(at+".clusters", "it names no cluster; leave it out to mean all")
	}
}

func (i Ignore) validate(at string, faults *faults) {
	i.refuseEmpty(at, faults)
	aboutFindings := i.Code != "" || i.Object != nil && *i.Object != Objects{}
	switch {
	case i.Gap != "" && (aboutFindings || i.Message != ""):
		faults.add(at, "it is about a gap or about findings, not both")
	case i.Gap == "" && !aboutFindings:
		faults.add(at, "it needs code, object or gap")
	}
	if entry, known := finding.Lookup(finding.Code(i.Code)); entry.IsGap {
		faults.add(at+".code", "%s is the code of a gap; ignore a gap by its name, with gap", i.Code)
	} else if i.Code != "" && !known {
		var codes []string
		for _, defined := range finding.Catalogue() {
			codes = append(codes, string(defined.Code))
		}
		hint := "`willrun explain` lists the codes"
		if meant := prose.Nearest(i.Code, codes); meant != "" {
			hint = "did you mean " + meant + "?"
		}
		faults.add(at+".code", "there is no finding %s; %s", i.Code, hint)
	}
	if _, err := time.Parse(time.DateOnly, i.Expires); i.Expires != "" && err != nil {
		faults.add(at+".expires", "%q is not a day such as 2027-03-31", i.Expires)
	}
}

package profile

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

func (p *PodSecurity) verify() error {
	if p == nil {
		return nil
	}
	if err := p.Releases.verify(); err != nil {
		return fmt.Errorf("podSecurity.releases: %w", err)
	}
	for i, exemption := range p.ExemptIn {
		if err := exemption.Releases.verify(); err != nil {
			return fmt.Errorf("podSecurity.exemptIn[%d].releases: %w", i, err)
		}
	}
	return nil
}

// PodSecurityRule names the platform's Pod Security defaults in findings and gaps.
func (s *Site) PodSecurityRule() string { return s.Name + "/pod-security" }

// SetsPodSecurity reports whether the cluster's release may have the platform's Pod Security defaults.
func (s *Site) SetsPodSecurity() bool {
	if s.PodSecurity == nil {
		return false
	}
	some, _ := s.PodSecurity.Releases.include(s.versions)
	return some
}

// Exemptions returns the namespaces that Pod Security does not judge, and a gap for each that the version leaves open.
func (s *Site) Exemptions() (exempt []string, undecided map[string]finding.Gap) {
	exempt, undecided = slices.Clone(s.PodSecurity.Exempt), map[string]finding.Gap{}
	for _, exemption := range s.PodSecurity.ExemptIn {
		if some, all := exemption.Releases.include(s.versions); all {
			exempt = append(exempt, exemption.Namespace)
		} else if some {
			undecided[exemption.Namespace] = finding.Gap{
				Code: finding.ProfileUndecided, Subject: finding.ProfileNamed(s.PodSecurityRule()), Blocking: true,
				What: "whether " + s.Title + " exempts namespace " + exemption.Namespace,
				Why: "only some releases do, and " + openVersion(s.versions) +
					", or state podSecurity under apiServer in the configuration",
			}
		}
	}
	return exempt, undecided
}

func openVersion(versions []string) string {
	switch {
	case len(versions) > 1:
		return "the cluster runs " + prose.Few(versions, 3) + "; finish its upgrade"
	case versions[0] == "":
		return "no node gives a version; give it with --kube-version"
	}
	return "the version " + versions[0] + " does not tell which this is; give the whole version"
}

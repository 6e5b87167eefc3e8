package admission

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apiserver/pkg/endpoints/deprecation"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// warn reports what the API server says of an object that it accepts. An update gets the warnings of a creation, since the
// server keeps quiet about a part that has not changed, and that part breaks all the same.
func (r *review) warn(rules strategy) {
	// A CRD's are only about formats that are not checked, and the placeholder of a certificate is meant to be empty.
	secret, isSecret := r.object.(*core.Secret)
	if r.api.Kind == "CustomResourceDefinition" || isSecret && !holdsKeyPair(secret) {
		return
	}
	r.warnings = rules.WarningsOnCreate(r.ctx, r.object)
	// What a controller makes has the faults of its template, which were reported there.
	if !r.isSent {
		return
	}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(r.warnings))) {
		if found, applies := classifyWarning(text, r.cluster.Version.Minor()); applies {
			r.Findings = append(r.Findings, found)
		}
	}
}

func holdsKeyPair(secret *core.Secret) bool {
	certificate := string(secret.Data[core.TLSCertKey])
	return certificate != "" && !redact.Is(certificate)
}

var (
	warnedField = regexp.MustCompile(`^(spec|metadata|scheduling|allowedTopologies|subsets|endpoints)[.\[][^\s:]*`)
	mapKey      = regexp.MustCompile(`\[([a-z-]+)\]`)
	// deprecatedIn finds the release from which a warning holds.
	deprecatedIn  = regexp.MustCompile(`deprecated (?:in|since) v1\.(\d+)`)
	aboutSupport  = regexp.MustCompile(`deprecated|non-functional`)
	fractionalFit = regexp.MustCompile(`fractional byte value "([^"]+)"`)
	// untidy matches the warnings about what works as it was meant.
	untidy = regexp.MustCompile(`hides previous definition|duplicate (name|ip|port name)|overlapping port|invalid empty name|` +
		`a DNS label is recommended|SessionAffinity is ignored|a value >= 0 is recommended|` +
		`kubernetes\.io/ingress\.class|should be less than|serviceAccountTokenInSecrets`)
)

// undatedWarnings has the release of each deprecation whose message does not name one.
var undatedWarnings = map[string]uint{
	"topology-aware-hints": 27, "kubernetes.io/ingress.class": 27, "PreferClose": 35, "spec.externalIPs is deprecated": 36,
}

// classifyWarning is false for a warning that the embedded release gives and an older one does not.
// The API server's warnings are only text, so it goes by their wording.
func classifyWarning(text string, minor uint) (found finding.Finding, applies bool) {
	if strings.Contains(text, "prefer a domain-qualified finalizer") {
		return found, false // A controller adds its finalizers, and the user cannot rename them.
	}
	if match := deprecatedIn.FindStringSubmatch(text); match != nil {
		if since, err := strconv.Atoi(match[1]); err == nil && since > int(minor) {
			return found, false
		}
	}
	for words, since := range undatedWarnings {
		if since > minor && strings.Contains(text, words) && aboutSupport.MatchString(text) {
			return found, false
		}
	}
	found = finding.Finding{
		Code: finding.APIServerWarns, Severity: finding.Warning, Field: mapKey.ReplaceAllString(warnedField.FindString(text), ".$1"),
		Message: "the API server warns: " + credential.Hide(text),
	}
	if aboutSupport.MatchString(text) {
		found.Code = finding.APIDeprecated
	}
	if untidy.MatchString(text) {
		found.Severity = finding.Info
	}
	if match := fractionalFit.FindStringSubmatch(text); match != nil {
		found.Advice = "Write a whole number with the unit Mi or Gi. The unit m means a thousandth of a byte."
		// An amount such as 1.1Gi is only rounded up.
		if amount, err := resource.ParseQuantity(match[1]); err == nil && amount.CmpInt64(1<<20) >= 0 {
			found.Severity = finding.Info
		}
	}
	return found, true
}

// warnOfVersion reports an apiVersion that is served and deprecated.
func (s *Server) warnOfVersion(api kube.API, object kube.Object, response *Response) {
	if !kube.IsBuiltInGroup(api.Group) {
		if definition := s.cluster.Definition(api.GroupKind()); definition != nil {
			for _, version := range definition.Spec.Versions {
				if version.Name != api.Version || !version.Deprecated {
					continue
				}
				text := fmt.Sprintf("%s %s is deprecated", api.GroupVersion(), api.Kind)
				if own := version.DeprecationWarning; own != nil && !redact.Is(*own) {
					text = *own
				}
				response.report(finding.Warning, finding.APIDeprecated, "apiVersion", "the API server warns: %s", text)
				response.advise("Use a version that CRD %s does not deprecate, before you upgrade its operator.", definition.Name)
			}
		}
		return
	}
	builtIn, _ := kube.LookupBuiltIn(api.GroupVersionKind)
	switch minor := s.cluster.Version.Minor(); {
	case deprecation.IsDeprecated(object, 1, int(minor)):
		severity := finding.Warning
		if builtIn.Removed == 0 {
			severity = finding.Info // No release is known to drop it.
		}
		response.report(severity, finding.APIDeprecated, "apiVersion", "the API server warns: %s", deprecation.WarningMessage(object))
	case builtIn.Removed > minor && builtIn.Removed <= minor+3 && !kube.IsTyped(api.GroupVersionKind):
		// Its Go type is gone, and with it the message.
		response.report(finding.Warning, finding.APIDeprecated, "apiVersion", "%s %s is deprecated, and unavailable in v1.%d+",
			api.GroupVersion(), api.Kind, builtIn.Removed)
	}
}

// isKnownWarning reports whether a real server's warning is one that was worked out here, perhaps in the words of another release.
func (r *Response) isKnownWarning(text string) bool {
	field := warnedField.FindString(text)
	return slices.ContainsFunc(r.warnings, func(own string) bool {
		return own == text || field != "" && field == warnedField.FindString(own)
	})
}

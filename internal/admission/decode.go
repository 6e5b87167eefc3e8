package admission

import (
	"cmp"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// API returns how a kind is served, if it is known to be.
func (s *Server) API(kind schema.GroupVersionKind) (kube.API, bool) {
	if api, served := s.cluster.API(kind); served {
		return api, true
	}
	return s.Implied(kind)
}

// Decode reads what an installer sends, strictly. The request's Object is nil if nothing more can be checked.
func (s *Server) Decode(written *manifest.Object, defaultNamespace string) (Request, Response) {
	var response Response
	api, served := s.API(written.GVK)
	if !served {
		s.explainUnserved(written.GVK, &response)
		builtIn, known := kube.LookupBuiltIn(written.GVK)
		if !known || response.Refused() {
			return Request{}, response
		}
		api = builtIn.API
	}
	object, unknownFields, err := kube.Decode(written.GVK, written.JSON)
	if custom, ok := object.(*unstructured.Unstructured); ok && err == nil {
		unknownFields, err = s.customSchema(api, &response).coerce(custom)
	}
	if err != nil {
		for _, typeError := range kube.TypeErrors(err) {
			response.refuse(finding.WrongType, typeError.Field, "%s", typeError)
			if typeError.Want == "a string" && (typeError.Got == "a boolean" || typeError.Got == "a number") {
				response.advise("Put the value in quotes; on Helm's command line, use --set-string.")
			}
		}
		if !response.Refused() {
			response.refuse(finding.WrongType, "", "it cannot be decoded: %s", err)
		}
		return Request{}, response
	}
	for _, path := range unknownFields {
		s.refuseUnknown(written, path, &response)
	}
	s.checkFieldAges(written, &response)
	s.warnOfVersion(api, object, &response)
	object.SetNamespace("")
	if api.Namespaced {
		object.SetNamespace(cmp.Or(written.Namespace, defaultNamespace, "default"))
	}
	object.SetManagedFields(nil)
	return Request{API: api, Object: object, User: Installer, size: len(written.JSON)}, response
}

func (s *Server) explainUnserved(kind schema.GroupVersionKind, response *Response) {
	name := kind.Kind + " in " + kind.GroupVersion().String()
	addGap := func(why string, blocking bool) {
		subject := finding.ResourcesNamed(kind.GroupKind().String())
		gap := finding.Gap{Code: finding.SchemaUnknown, Subject: subject, What: name, Why: why, Blocking: blocking}
		response.Gaps = append(response.Gaps, gap)
	}
	unchecked := func(why string) {
		response.report(finding.Warning, finding.KindNotServed, "apiVersion", "the cluster may not serve %s", name)
		addGap(why, true)
	}
	release := fmt.Sprintf("1.%d", s.cluster.Version.Minor())
	definitions := cluster.KindFor[apiextensionsv1.CustomResourceDefinition]()
	builtIn, isBuiltIn := kube.LookupBuiltIn(kind)
	discovered, awaited := s.cluster.Discovered != nil, ""
	if s.cluster.Awaited != nil {
		awaited = s.cluster.Awaited(definitions, "", kind.GroupKind().String())
	}
	switch definition := s.cluster.Definition(kind.GroupKind()); {
	case isBuiltIn && builtIn.Removed != 0 && s.cluster.Version.Minor() >= builtIn.Removed:
		response.refuse(finding.KindNotServed, "apiVersion", "%s was removed in Kubernetes 1.%d, and the cluster runs %s",
			name, builtIn.Removed, release)
	case isBuiltIn && !builtIn.ExistsIn(s.cluster.Version):
		response.refuse(finding.KindNotServed, "apiVersion", "%s came with Kubernetes 1.%d, and the cluster runs %s",
			name, builtIn.Introduced, release)
	case isBuiltIn && !discovered && !s.cluster.HandWritten:
		unchecked("it is off by default, and a dump does not show whether it was switched on")
	case isBuiltIn:
		response.refuse(finding.KindNotServed, "apiVersion", "%s is not switched on in this cluster", name)
		response.advise("Have it switched on with the API server's --runtime-config, or leave the object out.")
	case kube.IsBuiltInGroup(kind.Group) && !discovered && s.cluster.Version.Minor() > kube.Embedded.Minor():
		unchecked("the cluster is newer than the Kubernetes that willrun knows")
	case kube.IsBuiltInGroup(kind.Group):
		response.refuse(finding.KindNotServed, "kind", "Kubernetes %s has no %s", release, name)
		response.advise("Check the spelling of kind and apiVersion.")
	case definition != nil:
		response.refuse(finding.KindNotServed, "apiVersion", "CRD %s does not serve version %s", definition.Name, kind.Version)
	case !discovered && s.isAggregated(kind.GroupVersion()):
		addGap("an extension API server serves it", false)
	case !discovered && s.cluster.Has(kind.GroupKind()):
		unchecked("the snapshot has the kind in another version, and not its CRD")
	case awaited != "":
		addGap(awaited, false)
	case !discovered && s.cluster.Unlisted(definitions, "") != "":
		unchecked(s.cluster.Unlisted(definitions, ""))
	default:
		response.refuse(finding.KindNotServed, "kind", "the cluster has no CRD for %s", name)
		response.advise("Install the CRD first, or leave this object out.")
	}
	if versions := s.servedVersions(kind); len(versions) > 0 && response.Refused() {
		response.advise("Use apiVersion %s; its fields may differ.", strings.Join(versions, " or "))
	}
}

func (s *Server) isAggregated(groupVersion schema.GroupVersion) bool {
	service := cluster.Get[registrationv1.APIService](s.cluster, "", groupVersion.Version+"."+groupVersion.Group)
	return service != nil && service.Spec.Service != nil
}

// servedVersions returns the apiVersions under which the cluster serves the same kind.
func (s *Server) servedVersions(kind schema.GroupVersionKind) []string {
	var versions []string
	for _, api := range s.cluster.APIs() {
		moved := kube.IsBuiltInGroup(kind.Group) && kube.IsBuiltInGroup(api.Group)
		if api.Kind == kind.Kind && (api.Group == kind.Group || moved) {
			versions = append(versions, api.GroupVersion().String())
		}
	}
	return versions
}

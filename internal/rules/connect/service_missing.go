package connect

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

var serviceMissing = finding.Define(finding.Entry{
	Code:    "service-missing",
	Summary: "A container is told to connect to a Service that does not exist.",
	Explanation: `willrun looks for NAME.NAMESPACE.svc in the container's arguments and variables, and in the input's ConfigMaps that ` +
		`it mounts. It says nothing where an operator or the workload itself may create the Service. ` +
		`Some programs run without that connection, so it is a warning.`,
	Advice: "Correct the address, or install what provides the Service.",
})

func init() {
	Rules.Add(rule{
		Code: serviceMissing, Stage: finding.Connect, For: workloadKinds, Check: checkNamedServices,
		Reads: append(rules.AccessReads(), serviceRead),
	})
}

var (
	// serviceHost leaves out short names, which a search domain may resolve, and other domains, which may be another cluster's.
	serviceHost = regexp.MustCompile(`^([^.]+\.){2,3}svc(\.cluster\.local)?$`)
	// identitySetting matches the settings whose value only looks like an address.
	identitySetting = regexp.MustCompile(`(?i)audience|issuer|spiffe|server[._-]?name|sans?$`)
	settingInFile   = regexp.MustCompile(`^[\s"-]*([\w.-]+)"?(?:\s*=\s*|:\s+|\s+)["']?(.*?)["',;\s]*$`)
	commentInFile   = regexp.MustCompile(`(^|\s)(#|//|; ).*|^\s*;.*`)
	apiServerID     = cluster.ID{GroupKind: serviceRead.Kind, Namespace: metav1.NamespaceDefault, Name: "kubernetes"}
)

func checkNamedServices(v *rules.View, s *Subject) {
	// The template has no injected sidecar, whose addresses are not the user's to mend.
	w := NewWorkload(s.ID, s.Object)
	if w == nil || s.Sent == nil || gjson.GetBytes(s.Sent.Written.JSON, "spec.replicas").Raw == "0" {
		return
	}
	spec, seen := &w.Pod.Spec, map[cluster.ID]bool{apiServerID: true}
	for i, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		field := fmt.Sprintf("spec.initContainers[%d]", i)
		if i >= len(spec.InitContainers) {
			field = fmt.Sprintf("spec.containers[%d]", i-len(spec.InitContainers))
		}
		for _, id := range servicesIn(append(s.settingsOf(container), s.mountedSettings(spec, container)...), spec.HostAliases) {
			if !seen[id] && s.isMissing(v, id) && !s.mayBeMade(v, w, id) {
				found := v.Missing(id)
				found.Severity, found.Field = finding.Warning, kube.InTemplate(s.ID.Kind, field)
				found.Message = fmt.Sprintf("container %s is told to connect to %s, which does not exist%s",
					container.Name, id, v.Wiring().NearMiss(id))
				v.Add(found)
			}
			seen[id] = true
		}
	}
}

func servicesIn(settings [][2]string, aliases []corev1.HostAlias) (services []cluster.ID) {
	for _, setting := range settings {
		if !strings.Contains(setting[1], ".svc") || identitySetting.MatchString(setting[0]) {
			continue
		}
		for _, to := range addressesIn(setting[0], setting[1]) {
			isAlias := slices.ContainsFunc(aliases, func(alias corev1.HostAlias) bool { return slices.Contains(alias.Hostnames, to.host) })
			if id := serviceOfHost(to.host, ""); id.Name != "" && serviceHost.MatchString(to.host) && !isAlias {
				services = append(services, id)
			}
		}
	}
	return services
}

// mountedSettings returns the lines that may name a Service, of the input's ConfigMaps that a container mounts.
func (s *Subject) mountedSettings(spec *corev1.PodSpec, container corev1.Container) (settings [][2]string) {
	for _, mount := range container.VolumeMounts {
		i := slices.IndexFunc(spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
		if i < 0 || spec.Volumes[i].ConfigMap == nil {
			continue
		}
		from := spec.Volumes[i].ConfigMap
		data := s.broughtData(from.Name)
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if !isMounted(key, from.Items, mount.SubPath) {
				continue
			}
			for line := range strings.Lines(data[key].Str) {
				if !strings.Contains(line, ".svc") {
					continue
				}
				line = commentInFile.ReplaceAllString(strings.TrimSpace(line), "")
				if parts := settingInFile.FindStringSubmatch(line); parts != nil {
					settings = append(settings, [2]string{parts[1], parts[2]})
				} else {
					settings = append(settings, [2]string{"", line})
				}
			}
		}
	}
	return settings
}

func isMounted(key string, items []corev1.KeyToPath, subPath string) bool {
	if len(items) == 0 {
		return subPath == "" || subPath == key
	}
	return slices.ContainsFunc(items, func(item corev1.KeyToPath) bool { return item.Key == key && strings.HasPrefix(item.Path, subPath) })
}

// mayBeMade reports whether an operator or the workload may create a Service. A slip in the name explains it better.
func (s *Subject) mayBeMade(v *rules.View, w *Workload, service cluster.ID) bool {
	if v.Wiring().Misspelt(service) != "" {
		return false
	}
	create := access.Request{
		User: access.ServiceAccount(s.ID.Namespace, w.Account()), Verb: "create", Resource: "services", Namespace: service.Namespace,
	}
	return len(s.ordersIn(v, service.Namespace)) > 0 || s.isForGateway(service) || v.Authorizer().Allows(v.Context(), create)
}

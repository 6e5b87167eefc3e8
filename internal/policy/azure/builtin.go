package azure

import (
	"regexp"
	"strings"
)

// builtInName is how Azure names its templates: k8sazurev3hostfilesystem is version 3 of hostfilesystem.
var builtInName = regexp.MustCompile(`^k8sazure(v\d+)?(.+)$`)

// versionInName is the version that a template's name suggests, or "".
func versionInName(name string) string {
	if parts := builtInName.FindStringSubmatch(name); parts != nil {
		return parts[1]
	}
	return ""
}

// isBuiltIn reports whether a template's name is that of the one in the folder that the URL names.
func isBuiltIn(name string, address address) bool {
	parts := builtInName.FindStringSubmatch(name)
	if parts == nil {
		return false
	}
	if known, found := builtInTemplates[address.folder]; found {
		return parts[2] == known
	}
	return parts[2] == strings.ReplaceAll(address.folder, "-", "")
}

// builtInTemplates gives the template in each folder whose name is not just the folder's without hyphens.
var builtInTemplates = map[string]string{
	"allowed-external-ips":                  "externalips",
	"allowed-host-paths":                    "hostfilesystem",
	"allowed-proc-mount-types":              "procmount",
	"allowed-seccomp-profiles":              "allowedseccomp",
	"allowed-volume-types":                  "volumetypes",
	"block-default-namespace":               "blockdefault",
	"container-allowed-capabilities":        "allowedcapabilities",
	"container-disallowed-capabilities":     "disallowedcapabilities",
	"container-no-privilege-escalation":     "noprivilegeescalation",
	"container-no-privilege":                "noprivilege",
	"container-no-vulnerable-images":        "defenderblockvulnerableimages",
	"container-resource-limits":             "containerlimits",
	"disallowed-host-paths":                 "disallowhostfilesystem",
	"enforce-apparmor-profile":              "enforceapparmor",
	"enforce-required-annotation":           "requiredannotations",
	"flexvolume-drivers":                    "flexvolumes",
	"forbidden-sysctl-interfaces":           "forbiddensysctls",
	"host-network-ports":                    "hostnetworkingports",
	"image-integrity-notation-verification": "notationverification",
	"pod-enforce-antiaffinity":              "antiaffinityrules",
	"restricted-taints":                     "reservedtaints",
}

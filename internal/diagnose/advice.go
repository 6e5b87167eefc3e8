package diagnose

import "regexp"

// hint gives advice to the messages that match, where no rule has found the cause in the pod itself.
type hint struct {
	pattern *regexp.Regexp
	advice  string
}

func adviceFor(message string, hints []hint) string {
	for _, h := range hints {
		if h.pattern.MatchString(message) {
			return h.advice
		}
	}
	return ""
}

var (
	noMemory = hint{
		regexp.MustCompile(`container init was OOM-killed|unable to set memory limit`),
		"Raise the memory limit: the runtime cannot start in it.",
	}
	noDisk = hint{regexp.MustCompile(`no space left on device`), "Free disk space on that node, or give it a larger disk."}

	sandboxHints = []hint{
		noMemory, noDisk,
		{regexp.MustCompile(`no runtime for|failed to find runtime handler`),
			"Install the handler of the pod's RuntimeClass on that node, or give the class a scheduling.nodeSelector."},
		{regexp.MustCompile(`/proc/sys/`), "Correct the name or the value of the pod's sysctl."},
		{regexp.MustCompile(`does not support user namespaces`), "Remove hostUsers: false, or upgrade the node's runtime."},
		{regexp.MustCompile(`is specified without`), "Set runAsUser beside runAsGroup in the pod's securityContext."},
		{regexp.MustCompile(`failed to construct FQDN`), "Remove setHostnameAsFQDN, or shorten the pod's name and its subdomain."},
		{regexp.MustCompile(`cannot load seccomp profile`), "Install the seccomp profile on that node, or use the type RuntimeDefault."},
		{regexp.MustCompile(`sandbox image|failed to pull and unpack image`),
			"Let that node pull the runtime's own sandbox image, which its configuration names."},
		{regexp.MustCompile(`failed to assign an IP address|failed to allocate for range|no IP addresses available`),
			"The node has no address left for a pod. Enlarge the subnet or the node's range, or run fewer pods on it."},
		{regexp.MustCompile(`network is not ready|cni plugin not initialized|failed to (setup|set up|create pod) network`),
			"Look at the network plugin on that node."},
	}
	rejectionHints = []hint{
		{regexp.MustCompile(`AppArmor`), "Remove the pod's AppArmor profile, or select the nodes that have AppArmor and that profile."},
	}
	mountHints = []hint{
		{regexp.MustCompile(`hostPath type check failed`),
			"Create the path on the node, or correct the hostPath and its type. DirectoryOrCreate makes a missing folder."},
	}
	startHints = []hint{
		noMemory,
		{regexp.MustCompile(`no command specified`), "Set the container's command: the image has none of its own."},
		{regexp.MustCompile(`no users found|unable to find user`),
			"Set runAsUser to a number: the image names a user that is not in its /etc/passwd."},
		{regexp.MustCompile(`cannot load seccomp profile`), "Install the seccomp profile on that node, or use the type RuntimeDefault."},
		{regexp.MustCompile(`is not a shared`), "Make the host's mount shared with `mount --make-rshared`, or remove mountPropagation."},
		{regexp.MustCompile(`environment variable value can't contain null|contains nul byte|invalid UTF-8`),
			"A variable holds binary data, most often from a Secret. Mount that value as a file, or correct it."},
		{regexp.MustCompile(`error mounting.*not a directory`),
			"Mount a file only on a file, and a folder only on a folder. A subPath that names no key of the volume is a folder."},
		{regexp.MustCompile(`error mounting.*read-only file system`),
			"Mount the volumes side by side: no mount point can be made inside a read-only one."},
		{regexp.MustCompile(`executable file not found|exec: .*no such file or directory`),
			"Correct the container's command, or use an image that has this program."},
		{regexp.MustCompile(`exec: .*permission denied`), "Make the program executable for the container's user, or correct the command."},
		noDisk,
	}
	// pullHints are for the failures that neither a Secret nor another tag mends.
	pullHints = []hint{
		{regexp.MustCompile(`InvalidImageName`), "Write the image as REGISTRY/REPOSITORY:TAG, with the repository in lower case."},
		{regexp.MustCompile(`ErrImageNeverPull`), "Set imagePullPolicy: IfNotPresent, or load the image onto the node."},
		{regexp.MustCompile(`x509: certificate`), "Have the nodes trust the registry's certificate, or renew it."},
		{regexp.MustCompile(`server gave HTTP response to HTTPS client`),
			"Serve the registry over TLS, or tell the nodes' runtime that it speaks plain HTTP."},
		{regexp.MustCompile(`no such host`),
			"Correct the registry's host name, or let the nodes resolve it. They do not use the cluster's DNS."},
		{regexp.MustCompile(`SignatureValidationFailed`), "Sign the image, or change the nodes' signature policy."},
		noDisk,
	}
)

package redact

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/willrun/willrun/internal/credential"
)

const (
	objectName = `[a-z0-9][a-z0-9.-]*`
	quotedName = `"` + objectName + `"`
	imageName  = `"[a-z0-9.:/_-]+(:[\w.-]+)?(@sha256:[0-9a-f]+)?"`
	amounts    = `[a-z][a-zA-Z0-9./-]*=[0-9.]+[a-zA-Z]{0,2}(,[a-z][a-zA-Z0-9./-]*=[0-9.]+[a-zA-Z]{0,2})*`
)

// combinedEvents is what Kubernetes puts before the message of an event that keeps coming with other words, such as a pod's name.
const combinedEvents = "(combined from similar events): "

// phrases are what is read of events and status messages: the words by which a cause is known, and the sentences in which
// Kubernetes gives only names and amounts. A runtime, a hook, a probe, a driver or a webhook can quote anything around them.
var phrases = []string{
	`rpc error: code = [A-Z][a-zA-Z]+ desc = |^Error: `,

	// The API server, to a controller.
	`^Error creating: |^(?i:create) \w+ ` + objectName + ` (for Pod ` + objectName + ` )?in StatefulSet ` + objectName + ` failed error: `,
	`Failed to create new replica set ` + quotedName + `|\b[a-zA-Z.]+ ` + quotedName + ` is (forbidden|invalid): |" is invalid: `,
	`\b(spec|metadata)(\.[a-zA-Z]+|\[\d+\])+: (Required value|Invalid value|Not found|Forbidden|Duplicate value|Unsupported value)`,
	`(Internal error occurred: )?failed calling webhook( ` + quotedName + `(: failed to call webhook)?)?|` + objectName + `\.svc:\d+`,
	`admission webhook "(` + objectName + `"( denied the request(: \[` + objectName + `\])?)?)?`,
	`ValidatingAdmissionPolicy '(` + objectName + `'( with binding '` + objectName + `' denied request)?)?`,
	`violates PodSecurity( "\w+:[\w.]+": .*)?|unable to validate against any security context constraint`,
	`exceeded quota(: ` + objectName + `, requested: ` + amounts + `, used: ` + amounts + `, limited: ` + amounts + `)?`,
	`failed quota(: ` + objectName + `: must specify [a-z0-9.,:; -]+$)?|status unknown for quota`,
	`(m..imum [a-z./-]+ |[a-z./-]+ max limit to request )?` +
		`(usage|ratio) per (Container|Pod|PersistentVolumeClaim) is( [0-9.]+[a-zA-Z]{0,2})?`,
	`, but (limit|request|provided ratio) is [0-9.]+[a-zA-Z]{0,2}|No (limit|request) is specified`,
	`error looking up service account ` + objectName + `/` + objectName + `|No API token found`,
	`no PriorityClass with name( ` + objectName + ` was found)?|pod rejected|because it is being terminated`,
	`(?i:serviceaccount|RuntimeClass|persistentvolumeclaim|configmaps?|secrets?|service|storageclass\.storage\.k8s\.io) ` +
		quotedName + ` not found`,
	`no endpoints available for service ` + quotedName + `|etcdserver|already exists|cannot be fulfilled|x509: certificate`,

	// The controllers, the scheduler and the autoscalers.
	`(ReplicaSet|Deployment) ` + quotedName + ` has timed out progressing|Job has reached the specified backoff limit`,
	`Job was active longer than specified deadline|Pod was active on the node longer than the specified deadline`,
	`^0/\d+ nodes are available: ((\d+ )?(node\(s\)|Insufficient|Too many pods|pod has unbound|persistentvolume|cannot allocate).*)?`,
	`no nodes available( to schedule pods)?|unbound immediate PersistentVolumeClaims|anti-affinity|pod affinity|topology spread`,
	`Insufficient |Too many pods|free ports|were unschedulable|untolerated taint|node affinity/selector|volume node affinity conflict`,
	`pod (didn't trigger|triggered) scale-up|max node group size reached|in backoff after failed scale-up|Failed to schedule pod`,
	`incompatible (with nodepool ` + quotedName + `|requirements)|all available instance types exceed limits`,
	`waiting for first consumer to be created before binding|no persistent volumes available for this claim and no storage class is set`,
	`failed to provision volume with StorageClass ` + quotedName,

	// The kubelet and its runtime.
	`(Failed to pull|Back-off pulling|failed to pull and unpack) image( ` + imageName + `)?|` +
		`failed to resolve (reference|image) ` + imageName,
	`(?i:unauthorized|(pull access |permission )?denied|forbidden|authentication required|no basic auth|failed to authorize)`,
	`(?i:not ?found|manifest unknown|name unknown|no such (host|file or directory))|executable file not found in \$PATH`,
	`exec format error|no match for platform|no matching manifest for|no image found in (manifest list|image index) for architecture`,
	`couldn't find key( [\w.-]+ in (Secret|ConfigMap) ` + objectName + `/` + objectName + `)?|references non-existent (config|secret) key`,
	`(container has )?runAsNonRoot( and image (will run as root|has non-numeric user))?|non-root policy`,
	`MountVolume\.\w+ failed for volume ` + quotedName + `|^Unable to (attach or )?mount volumes`,
	`Multi-Attach error( for volume ` + quotedName + `)?`,
	`(driver name ` + objectName + ` )?not found in the list of registered CSI drivers|hostPath type check failed`,
	`no runtime for ` + quotedName + ` is configured|Failed to create pod sandbox|network is not ready|cni plugin not initialized`,
	`failed to create (containerd|shim) task|OCI runtime \w+ failed|unable to start container process`,
	`failed to sync|is reserved for|already in use`,
	`^(?i:(readiness|liveness|startup) probe( failed| errored( and resulted in \w+ state)?)?)|HTTP probe failed with statuscode: \d{3}`,
	`strconv\.Atoi(: parsing "[a-z0-9-]{1,15}": invalid syntax)?|PostStartHook( failed)?|exec: |invalid handler`,
	`invalid reference format|server gave HTTP response to HTTPS client|sandbox image`,
	`no command specified|no users found|unable to find user`,
	`missing value for|must not be an absolute path|unable to provision SubPath|container ` + objectName + ` not found`,
	`unknown storage medium|hugePages storage requested|multiple huge page sizes|has volumeMode (Block|Filesystem)|not supported by driver`,
	`no volume plugin matched|failed to get Plugin|git-repo volume plugin has been disabled|unmounted volumes`,
	`environment variable value can't contain null|environment variable|contains nul byte|invalid UTF-8|argument list too long`,
	`to rootfs at "/[\w./-]*"|cannot be mounted because|is not a shared|Cwd must be an absolute path`,
	`/proc/sys/[a-z0-9_/]+|bandwidth (info|annotations)|FileKeyRef`,
	`unable to set memory limit|cannot allocate memory|read init-p|final child's PID|procReady not received|cpu\.(max|cfs_quota_us)`,
	`does not support user namespaces|recursive read-only|SupplementalGroupsPolicy|failed to find runtime handler|failed to mkdir ""`,
	`cannot load seccomp profile|(?i:apparmor)|Usage of EmptyDir volume ` + quotedName + ` exceeds the limit`,
	`failed to (setup|set up|create pod) network|failed to allocate for range|no IP addresses available`,
	`unable to ensure pod container exists`,
	`^back-off \w+ restarting failed container|^Back-off restarting failed container|Kubelet stopped posting node status`,
	`The node was low on resource: [a-z-]+|The node had condition: \[\w+Pressure\]`,
	`Pod was (rejected|terminated in response to imminent node shutdown)`,
	`Node didn't have enough resource: [a-z./-]+, requested: \d+, used: \d+, capacity: \d+|Predicate \w+ failed`,
	`Pod ephemeral local storage usage exceeds the total limit of containers|exceeded its local ephemeral storage limit`,
	`runc create failed|container init was OOM-killed \(memory limit too low\?\)|error during container init|error mounting`,
	`failed to construct FQDN from pod hostname and cluster domain|is too long \(\d+ characters is the max, \d+ characters requested\)`,
	`user group "\d+" is specified without user|forbidden sysctl: "[a-z0-9_.]+" not allowlisted|` +
		`failed to assign an IP address to container`,
	`(Waiting for detach|AttachVolume\.Attach failed) for volume ` + quotedName + `|Volume is already (used by pod|exclusively attached)`,
	`no space left on device|not a directory|is a directory|read-only file system|` +
		`operation not permitted|invalid argument|no route to host`,

	// What may pass.
	`(?i:(i/o )?timeout|timed out( waiting for the condition)?|(context )?deadline exceeded|` +
		`context canceled|too ?many ?requests|rate limit)`,
	`(?i:QPS exceeded|connection (refused|reset)|unexpected EOF|temporary failure|server misbehaving|unreachable|RegistryUnavailable)`,
	`\b(429 Too Many Requests|500 Internal Server Error|502 Bad Gateway|503 Service Unavailable|504 Gateway Time-?out)`,

	// Helm.
	`^(Install|Upgrade) complete$|^(Release|Upgrade) ` + quotedName + ` failed|\b(pre|post)-(install|upgrade|rollback)( hooks)? failed`,
	`failed (pre|post)-(install|upgrade|rollback)|BackoffLimitExceeded|DeadlineExceeded|field is immutable`,
}

// Message returns what is read of a message from a cluster.
func Message(text string) string {
	return cut(text, stages().reading("Event.message").only, credential.Blank)
}

// cut leaves of each line the matches of a pattern, and a mark for the words between them.
func cut(text string, kept *regexp.Regexp, mark string) string {
	var out strings.Builder
	between := func(skipped string) {
		first, last := strings.IndexFunc(skipped, isNoSeparator), strings.LastIndexFunc(skipped, isNoSeparator)
		if first < 0 {
			out.WriteString(skipped)
			return
		}
		out.WriteString(skipped[:first] + mark + strings.TrimLeftFunc(skipped[last:], isNoSeparator))
	}
	if message, isCombined := strings.CutPrefix(text, combinedEvents); isCombined {
		out.WriteString(combinedEvents)
		text = message
	}
	for line := range strings.Lines(text) {
		end := 0
		for _, match := range kept.FindAllStringIndex(strings.TrimSuffix(line, "\n"), -1) {
			between(line[end:match[0]])
			out.WriteString(line[match[0]:match[1]])
			end = match[1]
		}
		between(line[end:])
	}
	return out.String()
}

func isNoSeparator(c rune) bool { return !unicode.IsSpace(c) && !strings.ContainsRune(":,.", c) }

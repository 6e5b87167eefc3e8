package finding

// The codes of what only shows once pods exist: what kubelets and controllers have observed.
var (
	ImagePullFailed = Define(Entry{
		Code:    "image-pull-failed",
		Summary: "The node cannot pull a container's image.",
		Explanation: `The pod waits in ErrImagePull or ImagePullBackOff. A tag that was never published, a refused login and an image for
another platform stay so; a time-out or a rate limit may pass. Some charts derive a tag from the cluster's version, so it can break with no
change to the values.`,
		Advice: "Check the image's name and tag, and that the node can pull from its registry.",
	})
	ContainerCannotStart = Define(Entry{
		Code:    "container-cannot-start",
		Summary: "The container runtime cannot create or start a container.",
		Explanation: `Its program never ran: the command is not in the image, a mount does not fit, or a postStart hook failed. The message
is the runtime's own.`,
		Advice: "Change the container's command, mounts or security context as the message says.",
	})
	WrongArchitecture = Define(Entry{
		Code:    "wrong-architecture",
		Summary: "The image is built for another processor than the node's.",
		Explanation: `The container ends at once with "exec format error", or the pull finds no image for the platform. The scheduler does
not read images, so in a mixed cluster it depends on where the pod lands. A script without a #! line gives the same error.`,
		Advice: "Select the nodes that the image is built for with the label kubernetes.io/arch, or use an image for several platforms.",
	})
	VolumeMountFailed = Define(Entry{
		Code:    "volume-mount-failed",
		Summary: "The node cannot attach or mount one of the pod's volumes.",
		Explanation: `The pod waits in ContainerCreating, and only an event says why. The kubelet keeps trying, so for the first two minutes
this is a warning.`,
		Advice: "Mend what the message names: the volume, its driver, or the path on the node.",
	})
	SandboxFailed = Define(Entry{
		Code:    "sandbox-failed",
		Summary: "The node cannot set up the pod's sandbox or network.",
		Explanation: `The pod waits in ContainerCreating. Most often the node's network is not ready or has no address left, or the node
lacks the pod's runtime handler. The kubelet keeps trying, so for the first two minutes this is a warning.`,
		Advice: "Mend what the message names. The log of the container runtime on that node says more.",
	})
	OOMKilled = Define(Entry{
		Code:    "oom-killed",
		Summary: "A container is killed for the memory that it uses.",
		Explanation: "The kernel kills the container at its memory limit, and the kubelet starts it again. Between two kills the " +
			"pod is Ready, but its work never finishes. A higher request does not raise the limit. The finding is an error while the " +
			"container is down, or if it was killed again within the last hour. It is a warning for a day after a kill.",
		Advice: "Raise the container's memory limit. An add-on that caches the cluster's objects needs more as the cluster grows.",
	})
	CrashLoop = Define(Entry{
		Code:    "crash-loop",
		Summary: "A container keeps ending, and is started again.",
		Explanation: "The pod shows CrashLoopBackOff. The cause is in the program, such as a wrong setting, and its last log lines " +
			"usually show it. willrun reads them from a live cluster. After four short runs, the finding is an error even while the " +
			"container is up. It stays one until the container has run for 30 seconds, and twice as long as before.",
		Advice: "Mend what its last log lines say.",
	})
	ProbeFailing = Define(Entry{
		Code:    "probe-failing",
		Summary: "A container fails its readiness, liveness or startup probe.",
		Explanation: `A failing readiness probe keeps a running pod from being ready: a warning, and after five minutes an error. A failing
liveness or startup probe has the kubelet kill the container, which then looks like a crash loop. A probe that the kubelet cannot run at
all gives no result: the container then never starts or gets ready, or its liveness is never checked.`,
		Advice: "See in its log why it does not answer. If it is only slow, give the probe more time; else check the probe's port" +
			" and path.",
	})
	PodEvicted = Define(Entry{
		Code:    "pod-evicted",
		Summary: "A node has evicted the pod.",
		Explanation: `The node ran short of memory or disk, or the pod went over its own limit of ephemeral storage. It is an error if no
other pod has taken its place, or if the pods that take its place are evicted too.`,
		Advice: "Request what the pod really uses, or raise the limit that the message names.",
	})
	JobFailed = Define(Entry{
		Code:    "job-failed",
		Summary: "A Job or a bare Pod has failed.",
		Explanation: `Its container ended with an error, or it ran past its deadline. While a Job has tries left this is a warning. So is a
failure older than a day, unless you ask about that Job by name.`,
		Advice: "Mend what its log says, then run it again.",
	})
	HookStuck = Define(Entry{
		Code:    "hook-stuck",
		Summary: "A hook has run for longer than its installer waits.",
		Explanation: `Helm and Argo CD go on only when a hook's Job or Pod has ended. This one runs, and has not ended after five minutes,
which is Helm's default time-out. Argo CD has none, so there it is a warning. A sidecar that never exits is a common cause.`,
		Advice: "See in its log what it waits for. If it is only slow, raise the installer's time-out.",
	})
	ReleaseFailed = Define(Entry{
		Code:    "release-failed",
		Summary: "Helm's last install or upgrade of a release failed.",
		Explanation: `The message is the one that Helm recorded. Where a workload of the release shows the cause, that is reported in its
place.`,
		Advice: "Run `willrun check` on the chart and its values to see what stops it, then upgrade again.",
	})
	PodsRefused = Define(Entry{
		Code:    "pods-refused",
		Summary: "The API server refuses the controller's pods.",
		Explanation: `The message is from the controller's FailedCreate event or ReplicaFailure condition, and matches no rule that willrun
knows. It is a warning if the cause has gone since: a controller waits up to 17 minutes between two tries.`,
		Advice: "Change the pod template as the message says.",
	})
	PodUnschedulable = Define(Entry{
		Code:    "pod-unschedulable",
		Summary: "The scheduler finds no node, for a reason that willrun does not see.",
		Explanation: `The message is the scheduler's own. It may be out of date, or come from a scheduler with other plugins or settings
than the default.`,
		Advice: "Change the pod or the nodes as the message says.",
	})
	NotReadyYet = Define(Entry{
		Code:    "not-ready-yet",
		Summary: "Pods are on their way, and nothing is known to stop them.",
		Explanation: `A rollout is in progress, an image is being pulled, or an init container runs. It becomes an error once a Deployment
is past its progress deadline, or a pod has not been ready for ten minutes.`,
		Advice: "See in the log what it waits for. `willrun wait` follows it.",
	})
)

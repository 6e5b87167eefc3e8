package finding

// The codes that --images brings.
var (
	ImageNotFound = define(Entry{
		Code:    "image-not-found",
		Summary: "The registry has no such image.",
		Explanation: `The pod waits in ErrImagePull or ImagePullBackOff, or in InvalidImageName if the reference is malformed. Some charts derive a
tag from the cluster's version, so it can vanish with no change to the values. It is a warning where nodes have the image already and need not pull it.`,
		Advice: "Correct the image's name and tag, or copy the image to the registry.",
	})
	ImageWrongPlatform = define(Entry{
		Code:    "image-wrong-platform",
		Summary: "The image has no build for the system or architecture of a node that the pod may land on.",
		Explanation: `The scheduler does not look at images. On such a node the pull fails with "no match for platform", or the container ends at once
with "exec format error". It is a warning where the scheduler also has nodes that would do.`,
		Advice: "Select the nodes that the image is built for, or use an image with more builds.",
	})
	ImageRunsAsRoot = define(Entry{
		Code:    "image-runs-as-root",
		Summary: "The container must not run as root, and its image's user is root or is not a number.",
		Explanation: `With runAsNonRoot and no runAsUser, the kubelet goes by the image's USER. It refuses none, 0, and any name, since it cannot tell
which ID a name has. The pod waits in CreateContainerConfigError.`,
		Advice: "Set runAsUser to an ID other than 0 that the image can run as.",
	})
)

package finding

// The ways in which an install stops half way.
var (
	NeverHealthy = Define(Entry{
		Code:    "never-healthy",
		Summary: "The installer waits for an object that never becomes healthy",
		Explanation: "Argo CD's sync waves, Flux's wait and healthChecks, and a HelmRelease all wait until their objects are healthy. " +
			"Nothing that comes after them is installed until then. For example, a claim of a WaitForFirstConsumer class " +
			"stays Pending until a pod uses it, so a pod in a later wave is never created.",
		Advice: "Install the object together with what it needs, or do not wait for it.",
	})
	FluxControllerRefuses = Define(Entry{
		Code:    "flux-controller-refuses",
		Summary: "A flag of a Flux controller forbids what a resource asks for",
		Explanation: "A cluster with tenants runs Flux with flags such as --no-cross-namespace-refs and --no-remote-bases. " +
			"A controller may also watch only one namespace or one shard, or lack a feature gate. " +
			"The resource then never becomes ready, and nothing of it is applied.",
		Advice: "Change the resource so that it keeps within the flag, or ask the cluster's owner to change the flag.",
	})
	FluxNotDecrypted = Define(Entry{
		Code:    "flux-not-decrypted",
		Summary: "A Kustomization applies a SOPS file that it does not decrypt",
		Explanation: "Each Kustomization needs its own spec.decryption. Without it, a Secret with encrypted data stops the " +
			"Kustomization. A Secret with encrypted stringData is applied as it is, so pods get ENC[...] as their password.",
		Advice: "Set spec.decryption, with provider: sops and the Secret that holds the key.",
	})
	SettingNotModelled = defineGap(Entry{
		Code:    "setting-not-modelled",
		Summary: "An installer has a setting whose effect willrun cannot work out",
		Explanation: "Some settings of Argo CD and Flux depend on things that willrun does not see, such as a signature or " +
			"the status that an operator will write. The rest is checked as if the setting lets the install through.",
		Advice: "Check that setting on a test cluster.",
	})
)

package finding

// The codes of what the API server warns of while it accepts an object.
var (
	APIDeprecated = Define(Entry{
		Code:    "api-deprecated",
		Summary: "An object uses an API version, a field or a label that is deprecated.",
		Explanation: `It works today, and a later release may drop it. The message is the API server's own, and names that release where it
is known. Check with --kube-version to see what the next release deprecates or no longer serves.`,
		Advice: "Use what the message names in its place, before you upgrade the cluster.",
	})
	APIServerWarns = Define(Entry{
		Code:    "api-server-warns",
		Summary: "The API server accepts an object, and warns that a part of it does not do what it seems to.",
		Explanation: `These are the lines that kubectl and Helm print after "Warning:", such as a field that is ignored, or a memory
request of 100m, which is a tenth of a byte. Those that are only untidy, such as a variable that is set twice, are info.`,
		Advice: "Correct or remove the field that the message names.",
	})
)

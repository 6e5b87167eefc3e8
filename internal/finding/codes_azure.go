package finding

// The codes of Azure Policy assignments given with --assume.
var (
	AzureAssignmentInvalid = Define(Entry{
		Code:    "azure-assignment-invalid",
		Summary: "Azure will refuse a policy assignment as it is written.",
		Explanation: "Azure checks an assignment against its definition: every parameter must be declared, of the declared " +
			"type, among the allowed values and true to its schema, and an assignment that exists cannot be pointed at " +
			"another definition. A refused assignment leaves the cluster's constraints as they were.",
		Advice: "Correct the assignment. `az policy definition show` and `az policy set-definition show` list the parameters.",
	})
	AzureVersionDiffers = Define(Entry{
		Code:    "azure-version-differs",
		Summary: "A policy was checked with another version of its definition or template than Azure will use.",
		Explanation: "An assignment or an initiative pins a version of each definition, and a definition names a version " +
			"of its ConstraintTemplate. Only another version was found. It was used, but its rules may differ.",
		Advice: "Put the version that is named in a --policy-library folder.",
	})
)

package finding

// The codes of an installer that is no administrator, and of Helm's own record.
var (
	InstallerForbidden = Define(Entry{
		Code:    "installer-forbidden",
		Summary: "The user who installs may not make a request that the install needs.",
		Explanation: `The user is that of --as, or the service account that Flux or Argo CD impersonates. An installer needs more than
create: it reads an object first, patches one that exists, and deletes what has left the source. Server-side apply needs patch for a new
object too. Helm also lists, creates and updates the Secrets that hold its records. Without update a first install still exits 0, so that
is a warning. The release then stays pending, and no upgrade works.`,
		Advice: "Give the user that right, or leave the object out and have an administrator install it.",
	})
	InstallerEscalates = Define(Entry{
		Code:    "installer-escalates",
		Summary: "A role or a binding gives rights that the user who installs does not have.",
		Explanation: `The API server lets a user write a role only with rights that the user has, unless the user may escalate. A user may
bind a role only if it exists and the user has all its rights, unless the user may bind it.`,
		Advice: "Remove those rights from the role, or have an administrator install it.",
	})
	ReleaseTooLarge = Define(Entry{
		Code:    "release-too-large",
		Summary: "Helm's record of the release does not fit in a Secret.",
		Explanation: `Helm stores the chart's own files, the values and the rendered manifest, compressed, in one Secret. A Secret holds at
most 1 MiB. Files that no template reads count too. The files of subcharts do not.`,
		Advice: "List the files that the chart does not need in .helmignore, or move large files into a release of their own.",
	})
	NameNotGenerated = Define(Entry{
		Code:    "name-not-generated",
		Summary: "Helm cannot send an object that has generateName.",
		Explanation: `Helm reads, applies and deletes objects by name, and stops with "resource name may not be empty". Only a plain create
can generate a name, and Helm 4 creates with server-side apply.`,
		Advice: "Give the object a name. For a new name at each upgrade, end it with {{ .Release.Revision }}.",
	})
)

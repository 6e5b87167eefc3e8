package finding

// The codes of settings that are almost right, and so pass without a word.
var (
	InstallerSettingIgnored = Define(Entry{
		Code:    "installer-setting-ignored",
		Summary: "Argo CD or Flux does not read a setting as it is written",
		Explanation: "A field that is misspelt, in the wrong letter case or at the wrong level is dropped, or else refused by " +
			"`kubectl apply`. Argo CD ignores a sync option that it does not know, and never applies a hook of an unknown type.",
		Advice: "Write it as the message says.",
	})
	ValueMiscased = Define(Entry{
		Code:    "value-miscased",
		Summary: "A Helm value is not spelt as the chart compares it.",
		Explanation: "A chart that chooses by a word, as in `kind: DaemonSet`, compares it letter for letter. With `daemonset` " +
			"no branch is taken, and the chart may install no workload at all.",
		Advice: "Spell the value as the chart does.",
	})
)

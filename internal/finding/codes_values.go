package finding

// The codes of Helm values that do not do what was meant.
var (
	ValueUnused = Define(Entry{
		Code:    "value-unused",
		Summary: "A Helm value changes nothing in what the chart renders.",
		Explanation: "Helm accepts any key. One that is misspelt, copied from another chart or another version, written with " +
			"dots in a file, or meant for a subchart is ignored without a word. willrun takes the value away and changes it, " +
			"and the chart renders the same each time.",
		Advice: "Remove the value, or look up its key with `helm show values`.",
	})
	ValueSwitchedOff = Define(Entry{
		Code:    "value-switched-off",
		Summary: "A Helm value belongs to a part of the chart that is not rendered.",
		Explanation: "The chart reads the value only when another value turns its part on, or when the cluster serves some API. " +
			"Where you have turned that part off yourself, this is only a note.",
		Advice: "Turn the switch, or remove the value.",
	})
	ValueWrongType = Define(Entry{
		Code:    "value-wrong-type",
		Summary: "A Helm value is a string where the chart expects a boolean, a list or a map.",
		Explanation: "To a template the string \"false\" is true. --set and Argo CD's parameters do not parse JSON, so a list " +
			"written in one arrives as a string, and is rendered as one.",
		Advice: "Write the value in a values file, in the type of the chart's default.",
	})
	ValueRepeated = Define(Entry{
		Code:    "value-repeated",
		Summary: "A values file has a key twice in one mapping.",
		Explanation: "Helm takes the last without a word. It does not merge the two, so all that stands under the first is lost, " +
			"and the chart's defaults apply in its place.",
		Advice: "Join the two into one.",
	})
	ValueNotRemoved = Define(Entry{
		Code:    "value-not-removed",
		Summary: "A null or an empty map does not remove the chart's default.",
		Explanation: "Helm merges a map with the default, so an empty one changes nothing. A null removes the key, but the " +
			"template may fall back on a default of its own.",
		Advice: "Set the value that you want, or remove the field with a post-renderer.",
	})
)

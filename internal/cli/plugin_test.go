package cli

import (
	"strings"
	"testing"
)

func TestAsAKubectlPlugin(t *testing.T) {
	for _, test := range []struct{ line, want, unwanted string }{
		{"/bin/kubectl-willrun check --help", "Usage:\n  kubectl willrun check ", "\n  willrun "},
		{"kubectl-willrun.exe check --help", "| kubectl willrun check -", "| willrun"},
		{"kubectl-willrun --help", `Use "kubectl willrun [command] --help"`, "completion"},
		{"kubectl_complete-willrun audit -o po", "policyreport\n", "Usage"},
		{"willrun --help", "completion", "kubectl willrun"},
	} {
		root, arguments := newRoot(nil), strings.Fields(test.line)
		var out strings.Builder
		root.SetOut(&out)
		root.SetErr(&out)
		root.SetArgs(arguments[1:])
		followProgramName(root, arguments)
		if err := root.Execute(); err != nil || !strings.Contains(out.String(), test.want) ||
			strings.Contains(out.String(), test.unwanted) {
			t.Errorf("%s: %v\n%s", test.line, err, &out)
		}
	}
}

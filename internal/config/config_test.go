package config

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/willrun/willrun/internal/finding"
)

var updateDocs = flag.Bool("update-docs", false, "write docs/config.schema.json")

func frozen(t *testing.T) *Config {
	t.Helper()
	config, err := Load("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestFrozenSampleMeansWhatItDid(t *testing.T) {
	config := frozen(t)
	prod, lab := config.SettingsFor("prod-eu"), config.SettingsFor("lab")
	logger := finding.Object{Kind: "DaemonSet", Namespace: "logging", Name: "fluent-bit"}
	pool, security := prod.NodeTemplates[0], prod.PodSecurity
	for name, holds := range map[string]bool{
		"paths are from the file": config.Path(config.Clusters[0].Snapshot) == filepath.Join("testdata", "snapshots", "prod-eu.yaml.gz"),
		"sources":                 config.SourceFlags()[0] == "https://charts.example="+filepath.Join("testdata", "charts"),
		"inputs":                  config.Inputs[0].Covers("prod-eu") && !config.Inputs[0].Covers("lab") && config.Inputs[0].SkipCRDs,
		"a date without quotes":   config.Ignore[0].Expires == "2027-03-31",
		"webhooks": prod.Trusts("webhook.cert-manager.io") && !prod.Trusts("other") &&
			!lab.Trusts("webhook.cert-manager.io"),
		"everyNode": prod.MustReach(logger)[0].String() == "kubernetes.io/os=linux" && lab.MustReach(logger) == nil,
		"pools": pool.Allocatable.Cpu().MilliValue() == 7500 && *pool.MaxNodes == 4 && pool.Taints[0].Value == "present" &&
			lab.NodeTemplates == nil,
		"ports":   lab.FirstNodePort == 20000 && prod.LastNodePort == 22767,
		"plugins": prod.Plugins["PodNodeSelector"] && len(prod.Plugins) == 3 && len(lab.Plugins) == 2,
		"Pod Security": security.Defaults.Enforce.String() == "baseline:v1.30" && security.ExemptRuntimeClasses[0] == "kata" &&
			lab.PodSecurity == nil,
	} {
		if !holds {
			t.Error(name)
		}
	}
}

func TestPublishedSchema(t *testing.T) {
	const path = "../../docs/config.schema.json"
	if *updateDocs {
		if err := os.WriteFile(path, Schema(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if published, err := os.ReadFile(path); err != nil || !bytes.Equal(published, Schema()) {
		t.Fatalf("%s is out of date (%v): run make docs", path, err)
	}
	schema, err := jsonschema.NewCompiler().Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	sample := string(frozen(t).document.JSON)
	for text, valid := range map[string]bool{
		sample: true,
		strings.Replace(sample, `"reason"`, `"why"`, 1):          false,
		strings.Replace(sample, `"version":1`, `"version":2`, 1): false,
		strings.Replace(sample, `"baseline"`, `"base"`, 1):       false,
	} {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		_, own := Parse("file", []byte(text))
		if err := schema.Validate(document); (err == nil) != valid || (own == nil) != valid {
			t.Errorf("the schema says %v and the reader %v, of %s", err, own, text)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	const prod = "version: 1\nclusters: [{name: prod, context: prod}]\n"
	for text, want := range map[string]string{
		"":                         "starts with `version: 1`",
		"version: 2\nfuture: true": "file:1: version: the file has format 2, and this willrun reads 1",
		`version: "1"`:             "it must be the number 1",
		prod + "ignores: []":       "file:3: ignores: there is no such key; did you mean ignore?",
		prod + "Inputs: []":        "did you mean inputs?",
		prod + "inputs: [apps]":    "inputs[0]: it must be a mapping, and is a string",
		prod + "inputs: [{path: a, version: 1.10}]":                        "inputs[0].version: YAML reads this as a number",
		prod + "inputs: [{path: a, clusters: [prdo]}]":                     "prdo matches none of the clusters: prod",
		prod + "inputs: [{path: a, clusters: []}]":                         "it names no cluster",
		prod + "ignore: [{code: nodes-missed}]":                            "ignore[0]: it needs reason",
		prod + "ignore: [{reason: all, object: {}}]":                       "it needs code, object or gap",
		prod + "ignore: [{reason: x, code: nodes-mised}]":                  "did you mean nodes-missed?",
		prod + "ignore: [{reason: x, code: nodes-missed, gap: x}]":         "not both",
		prod + "ignore: [{reason: x, gap: x, expires: 31.3.2027}]":         "is not a day",
		prod + "everyNode: [{name: a, nodes: '=='}]":                       "not a label selector",
		prod + "nodePools: [{name: a, labels: {}}]":                        "labels is empty",
		prod + "nodePools: [{name: a, labels: {a: b}, maxNodes: 1.5}]":     "must be a whole number",
		prod + "nodePools: [{name: a, allocatable: {memory: 4GB}}]":        `"4GB" is not a quantity`,
		prod + "apiServer: [{serviceNodePortRange: 9-1}]":                  "not a range of ports",
		prod + "apiServer: [{podSecurity: {defaults: {warn-version: x}}}]": "must be latest",
		"version: 1\nclusters: [{name: a}, {name: a, context: a}]":         "snapshot or context\nfile:2: clusters[1]: there is another",
	} {
		if _, err := Parse("file", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestMatches(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"*", ""}: true, {"prod", "prod-eu"}: false, {"prod-*", "prod-eu"}: true, {"*-eu", "prod-eu-2"}: false,
		{"arn:*prod", "arn:aws:cluster/prod"}: true, {"a*a", "a"}: false, {"*b*b", "ab"}: false, {"a*b*c", "abbc"}: true,
	} {
		if Matches(pair[0], pair[1]) != want {
			t.Errorf("%q: want %t", pair, want)
		}
	}
}

func TestIgnoreHoldsToTheEndOfItsDayInUTC(t *testing.T) {
	ignore, end := Ignore{Expires: "2027-03-31"}, time.Date(2027, 4, 1, 2, 0, 0, 0, time.FixedZone("", 2*60*60))
	if ignore.Expired(end.Add(-time.Second)) || !ignore.Expired(end) {
		t.Error("it ends at another time")
	}
}

func TestFindLooksAboveOnlyWithinACheckout(t *testing.T) {
	top := t.TempDir()
	inner := filepath.Join(top, "repository", "apps")
	for _, err := range []error{os.MkdirAll(inner, 0o700), os.WriteFile(filepath.Join(top, FileName), nil, 0o600)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(inner)
	for _, step := range [][2]string{{"../.git", ""}, {"../" + FileName, filepath.Join("..", FileName)}, {OtherFileName, OtherFileName}} {
		if err := os.WriteFile(step[0], nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if found, err := Find(); found != step[1] || err != nil {
			t.Errorf("with %s it finds %q (%v), want %q", step[0], found, err, step[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Add([]byte("version: 1\nignore: [null]\nnodePools: [{allocatable: {cpu: 1e999}}]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if config, err := Parse("file", text); err == nil {
			config.SettingsFor("prod-eu")
		} else if !strings.HasPrefix(err.Error(), "file") {
			t.Errorf("the message names no file: %v", err)
		}
	})
}

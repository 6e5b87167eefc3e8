package credential

import (
	"slices"
	"strings"
	"testing"
)

func TestCredentialsAreHidden(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://app:hunter2@db/shop":                                          "postgres://app:*@db/shop",
		"postgres://app:hun@ter2@db/shop":                                         "postgres://app:*@db/shop",
		"https://hunter2hunter2@git.example/a.git":                                "https://*@git.example/a.git",
		"https://example.com/hook?token=hunter2&a=b":                              "https://example.com/hook?token=*&a=b",
		"app:hunter2@tcp(db:3306)/shop":                                           "app:*@tcp(db:3306)/shop",
		"up --authkey=hunter2 --api.key=hunter2":                                  "up --authkey=* --api.key=*",
		"--set=auth.token=hunter2":                                                "--set=auth.token=*",
		"tool login --password hunter2":                                           "tool login --password *",
		"tool login --password 'two words' -v":                                    "tool login --password '*' -v",
		`{"password": "two words", "user": "a"}`:                                  `{"password": "*", "user": "a"}`,
		"redis-cli -h cache -a hunter2 ping":                                      "redis-cli -h cache -a * ping",
		"- name: DB_PASSWORD\n  value: hunter2":                                   "- name: DB_PASSWORD\n  value: *",
		"admin:$apr1$abcdefgh$abcdefghijklmnopqrstuv":                             "admin:*",
		"mysqladmin ping -phunter2":                                               "mysqladmin ping -p*",
		"curl -u admin:hunter2 x":                                                 "curl -u admin:* x",
		"curl -H 'Authorization: Basic hunter2' x":                                "curl -H 'Authorization: *' x",
		"a\n-----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY-----\nb": "a\n*\nb",
		"a\n-----BEGIN PRIVATE KEY-----\nabc":                                     "a\n*",
	} {
		got := Hide(text)
		if want = strings.ReplaceAll(want, "*", Blank); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if In(got) {
			t.Errorf("%q still counts as holding a credential", got)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"ssh://git@git.example/a.git", "https://example.com:8443/a", "oci://example.com/a@sha256:0123", "--password=$(PASSWORD)",
		"--tls-key-file=/tls/a.key --secret-name=webhook --enable-auth=true", "couldn't find key password in Secret shop/db",
		`MountVolume.SetUp failed for volume "a" : secret "db" not found`, "topologyKey: zone",
		"oci://registry.example@sha256:0123abcd", "nginx:1.2@sha256:0123abcd",
	} {
		if In(text) {
			t.Errorf("%q gives %q", text, Hide(text))
		}
	}
}

func TestCredentialsAmongArguments(t *testing.T) {
	for command, want := range map[string][]string{
		"timeout 5 redis-cli -a hunter2 ping": {"hunter2"},
		"mysql -phunter2":                     {"hunter2"},
		"docker login -p hunter2":             {"hunter2"},
		"app --api-key hunter2 --token=a,b":   {"hunter2", "a,b"},
		"app -p 8080 -a all --token $(TOKEN)": {},
	} {
		got := slices.DeleteFunc(InArguments(strings.Fields(command)), func(value string) bool { return value == "" })
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestCredentialsInDocuments(t *testing.T) {
	for text, want := range map[string]bool{
		"password:\n  value: hunter2":                       true,
		"secrets:\n  stripe: hunter2":                       true,
		"pins:\n- name: TOKEN\n  other: a\n  value: 1234":   true,
		"extra:\n- kind: Secret\n  data:\n    db: aHVudGVy": true,
		"args:\n- --token\n- hunter2":                       true,
		"auth:\n  enabled: true\n  secretName: db":          false,
		"imagePullSecrets:\n- name: registry\nreplicas: 2":  false,
		"tolerations:\n- key: token\n  value: gpu\n":        false,
		"not: [a document\n":                                false,
	} {
		if InDocument(text) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}

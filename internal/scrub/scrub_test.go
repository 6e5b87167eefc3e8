package scrub

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"
)

func documentOf(t *testing.T, text string) []byte {
	t.Helper()
	document, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func knowing(passwords ...string) *Scrubber {
	s := New()
	for _, password := range passwords {
		s.LearnValue(map[string]string{"password": password})
	}
	return s
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func expect(t *testing.T, s *Scrubber, text, want string) {
	t.Helper()
	if got := s.Text(text); got != want {
		t.Errorf("%q becomes %q, want %q", text, got, want)
	}
}

func TestEveryFormIsHidden(t *testing.T) {
	for _, value := range []string{
		`Hun"ter<2\x`, "it's a/b&c+d é~?", "Zebra_Stripes.1984-and-more", "first<line\n  second line\n", "k9!x",
	} {
		s := knowing(value)
		asJSON, _ := json.Marshal(value)
		trimmed := strings.TrimSpace(value)
		forms := []string{
			trimmed, inner(strconv.Quote(value)), inner(string(asJSON)), inGo(inGo(trimmed)), strings.Join(strings.Fields(value), " "),
			strings.ToUpper(trimmed), strings.ToLower(trimmed), strings.ReplaceAll(trimmed, "'", "''"), strings.ReplaceAll(trimmed,
				"_", "-"),
			url.QueryEscape(trimmed), url.PathEscape(trimmed), inBase64(value), inBase64(inBase64(value)),
			base64.URLEncoding.EncodeToString([]byte(value)), fmt.Sprintf("%x", sha1.Sum([]byte(value))),
			fmt.Sprintf("%x", sha256.Sum256([]byte(value))), fmt.Sprintf("%.4x", sha256.Sum256([]byte(value))),
		}
		if trimmed == value {
			forms = append(forms, hex.EncodeToString([]byte(value)), inner(fmt.Sprintf("%d", []byte(value))))
		}
		for _, form := range forms {
			expect(t, s, "got ("+form+") there", "got ("+Mark+") there")
		}
	}
}

func TestAValueIsHiddenWithinLongerBase64(t *testing.T) {
	s := knowing("tangerine42")
	for _, user := range []string{"bob:", "anna:", "carla:"} {
		encoded := inBase64(user + "tangerine42@db")
		before, after, hidden := strings.Cut(s.Text(encoded), Mark)
		if !hidden || len(before) > len(user)*4/3+1 || len(after) > len("@db")*4/3+4 {
			t.Errorf("%s becomes %s", encoded, s.Text(encoded))
		}
	}
}

func TestANumberIsHiddenAsATemplatePrintsIt(t *testing.T) {
	s := New()
	s.Learn([]byte(`{"db": {"password": 98765432, "port": 5432}, "token": 4815}`))
	expect(t, s, "98765432, 9.8765432e+07 and 4815, not 5432 or 148150", "[redacted], [redacted] and [redacted], not 5432 or 148150")
}

func TestAPartIsHidden(t *testing.T) {
	const value = "Qx7vLm2p-/long/Tr0ub4dor/value/abcdef9Z"
	s := knowing(value)
	for start := range len(value) {
		for end := start + 1; end <= len(value); end++ {
			atAnEnd := start == 0 || end == len(value)
			if length := end - start; length >= 15 || atAnEnd && length >= 6 {
				expect(t, s, `"`+value[start:end]+`"`, `"`+Mark+`"`)
			}
		}
	}
}

func TestWhatIsLearned(t *testing.T) {
	for _, text := range []string{
		`{kind: Secret, stringData: {anything: Canary99}}`,
		`{kind: Secret, data: {anything: ` + inBase64("Canary99") + `}}`,
		`{kind: Secret, data: {unencoded: Canary99}}`,
		`{kind: Secret, stringData: {url: "db://bob:Canary99@db/x"}}`,
		`{kind: Secret, stringData: {.dockerconfigjson: '{"auths": {"r": {"auth": "` + inBase64("bob:Canary99") + `"}}}'}}`,
		`{kind: Secret, metadata: {annotations: {applied: '{"kind": "Secret", "stringData": {"old": "Canary99"}}'}}}`,
		`{kind: Secret, metadata: {labels: {argocd.argoproj.io/secret-type: cluster}}, stringData: {config: '{"bearerToken": ` +
			`"Canary99"}'}}`,
		`{kind: ConfigMap, data: {app.ini: "[db]\npassword = Canary99\n"}}`,
		`{kind: ConfigMap, data: {API_KEY: Canary99}}`,
		`{env: [{name: DB_PASSWORD, value: Canary99}]}`,
		`{env: [{name: DB, value: "db://bob:Can%61ry99@db"}]}`,
		`{args: [--authkey=Canary99]}`,
		`{args: [--password, Canary99]}`,
		`{command: [redis-cli], args: [-a, Canary99]}`,
		`{command: [sh, -c, "curl -u bob:Canary99 db"]}`,
		`{mountOptions: [password=Canary99]}`,
		`{url: "https://Canary99@git.example/x.git"}`,
		`{values: {password: {value: Canary99}}}`,
		`{values: {secrets: {stripe: Canary99}}}`,
		`{values: {tokens: [Canary99]}}`,
		`{values: {password: $Canary99}}`,
		`{values: {extraObjects: [{kind: Secret, stringData: {db: Canary99}}]}}`,
		`{helm: {parameters: [{name: db.password, value: Canary99}]}}`,
		`{helm: {values: "db:\n  password: Canary99\n"}}`,
		`{patch: "- op: add\n  value:\n    name: DB_PASSWORD\n    value: Canary99\n"}`,
	} {
		s := New()
		s.Learn(documentOf(t, text))
		if got := s.Text("it says Canary99"); strings.Contains(got, "Canary99") {
			t.Errorf("nothing was learned from %s", text)
		}
	}
}

func TestWhatIsNotLearned(t *testing.T) {
	for _, text := range []string{
		`{existingSecret: walrus-db}`, `{imagePullSecrets: [walrus-db]}`,
		`{secret: {secretName: walrus-db}}`, `{secrets: [{name: walrus-db}]}`,
		`{auth: {database: walrus-db}}`, `{args: [--tls-secret=walrus-db]}`, `{args: [--image-pull-secret, walrus-db]}`,
		`{image: "registry.example/vault-token:walrus-db"}`, `{users: ["system:serviceaccount:external-secret:walrus-db"]}`,
		`{tolerations: [{key: walrus-db, value: walrus-db}]}`, `{env: [{name: DB_HOST, value: walrus-db}]}`,
		`{kind: Secret, metadata: {labels: {argocd.argoproj.io/secret-type: cluster}}, stringData: {name: walrus-db}}`,
	} {
		s := New()
		s.Learn(documentOf(t, text))
		if s.Text("walrus-db") != "walrus-db" {
			t.Errorf("a secret was learned from %s", text)
		}
	}
}

func TestAWeakPasswordSpoilsNoReport(t *testing.T) {
	s := knowing("admin", "postgres", "true", "secret", "prom-operator", "1", "db://bob:Canary99@shop-postgres.shop.svc.cluster.local")
	s.PublicNames(
		documentOf(t, `{kind: StatefulSet, metadata: {name: shop-postgres, namespace: shop}, spec: {serviceName: prom-operator}}`))
	const plain = `1 of 1: Secret shop/admin of shop-postgres-s7k2x and prom-operator at hook.svc.cluster.local needs POSTGRES_USER=true`
	expect(t, s, plain, plain)
	expect(t, s, "Canary99 in shop-postgres", Mark+" in shop-postgres")
	expect(t, knowing("admin-secret", "admin!"), "admin-secret, admin! and admin", Mark+", "+Mark+" and admin")
}

func TestARenderedNameIsPublicAsFarAsItsSourceSpellsIt(t *testing.T) {
	s, words := New(), Words{}
	values := map[string]any{"password": "swordfish", "rootPassword": "mariadb", "jwtSecret": "signing-pair"}
	s.LearnValue(values)
	words.Add("name: mariadb-{{ .Values.password }}")
	words.AddValues(s, values)
	s.RenderedNames(documentOf(t, `{metadata: {name: mariadb-swordfish}, spec: {secretName: signing-pair}}`), words)
	expect(t, s, "mariadb-swordfish needs signing-pair", "mariadb-"+Mark+" needs signing-pair")
}

func TestAFileInASecretSpoilsNoReport(t *testing.T) {
	s := New()
	file := "labels:\n  - node-role.kubernetes.io/edge\nreceiver: Qx7vLm2pTr0ub4dor\n"
	s.LearnValue(map[string]any{"kind": "Secret", "stringData": map[string]string{"config.yaml": file}})
	expect(t, s, "the taint node-role.kubernetes.io/etcd", "the taint node-role.kubernetes.io/etcd")
	expect(t, s, "at receiver: Qx7vLm2pTr0ub4dor", "at "+Mark)
}

func TestAnUnknownCredentialIsHiddenWhereItIsEvident(t *testing.T) {
	expect(t, New(), "https://bob:abc@git.example and the image auth:1.2", "https://bob:"+Mark+"@git.example and the image auth:1.2")
}

func TestOnlyWhatIsLentIsKeptOutOfFiles(t *testing.T) {
	s := knowing("swordfish")
	s.Lend(map[string]any{"list": []any{"tangerine", 7654321, "100m"}})
	for text, want := range map[string]bool{"a: swordfish": false, "a: tangerine": true, "a: 7654321": true, "cpu: 100m": false} {
		if s.HoldsLent(text) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

func TestAScopeKeepsWhatItLearns(t *testing.T) {
	s := knowing("swordfish")
	scope := s.Scope()
	scope.Learn([]byte(`{"token": "tangerine"}`))
	scope.Public("swordfish")
	expect(t, scope, "tangerine", Mark)
	expect(t, s, "swordfish tangerine", Mark+" tangerine")
}

func TestMemosAreBounded(t *testing.T) {
	m := memo[int]{answer: func(text string) int { return len(text) }}
	for i := range 3 * mostRemembered {
		m.of(strconv.Itoa(i))
	}
	if len(m.answers) > mostRemembered {
		t.Error(len(m.answers))
	}
}

// Secrets that share their windows are all hidden, in whichever order and from however many goroutines they come.
func TestManySimilarSecrets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var values []string
	for range 400 {
		values = append(values, fmt.Sprintf("Zq%dx-shared-between-them-Yw%dz", random.IntN(30), random.IntN(30)))
	}
	s := New()
	var group sync.WaitGroup
	for _, value := range values {
		group.Go(func() {
			s.LearnValue(map[string]string{"password": value})
			s.Text(value)
		})
	}
	group.Wait()
	for _, value := range values {
		expect(t, s, "("+value+")", "("+Mark+")")
	}
}

func TestSecretLines(t *testing.T) {
	const file = `name: admin
existingSecret: walrus-db
password: admin !
pw: x !
token: 012345 !
# password: before !
env:
- name: DB_PASSWORD
  value: test !
- {name: URL, value: "db://bob:abc@db"} !
privateKey: |
  ab !
---
kind: Secret
stringData:
  pin: 7 !
`
	isSecret := New().SecretLines([]byte(strings.ReplaceAll(file, " !", "")))
	for line := range strings.Lines(file) {
		if written := strings.Replace(line, " !", "", 1); isSecret(written) != (written != line) {
			t.Errorf("wrong about %s", line)
		}
	}
}

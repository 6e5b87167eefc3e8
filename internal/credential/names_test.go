package credential

import "testing"

func TestWhichNamesSayCredential(t *testing.T) {
	for want, names := range map[bool][]string{
		true: {
			"password", "DB_PASSWORD_PROD", "PASSWORD_ADMIN", "passwordForAdmin", "--password-ro", "API_TOKENS", "TOKEN_GITHUB",
			"SECRET_ACCESS",
			"GITHUB_PAT", "ENCRYPTION_SALT", "SLACK_WEBHOOK_URL", "API_KEY_EU",
		},
		false: {
			"DB_PASSWORD_FILE", "passwordSecretName", "adminPasswordKey", "--password-stdin", "TOKEN_TTL_SECONDS",
			"TOKEN_URL", "SECRET_NAME",
			"SECRETS_NAMESPACE", "secretTemplate", "tokenRequests", "PATH", "PASSTHROUGH", "PASSWORD_MIN_LENGTH",
		},
	} {
		for _, name := range names {
			if Named(name) != want {
				t.Errorf("%s: want %t", name, want)
			}
		}
	}
}

func TestCredentialsInAQueryAndAPatch(t *testing.T) {
	if got := Hide("https://git.example/a.git?ref=main&key=hunter22"); got != "https://git.example/a.git?ref=main&key="+Blank {
		t.Error(got)
	}
	for path, want := range map[string]bool{"/stringData/password": true, "/spec/priorityClassName": false} {
		if InDocument("- {op: add, path: "+path+", value: hunter2}") != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}

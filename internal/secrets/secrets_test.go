package secrets

import (
	"slices"
	"strings"
	"testing"
)

func TestValues(t *testing.T) {
	for file, want := range map[string][]string{
		"API_KEY=plum-orchard\nHOST=localhost\nENV=production\nREGION=eu-central-1":              {"plum-orchard"},
		"export DB_PASSWORD='two words' # rotated\r\n":                                           {"two words"},
		"\ufeffTOKEN=\"say \\\"plum\\\"\"":                                                       {`say "plum"`},
		"TOKEN=plum-orchard # the old one":                                                       {"plum-orchard"},
		"# TOKEN=plum-orchard\n# ask the on-call engineer":                                       {"plum-orchard"},
		"TOKEN=\"first-of-two\nsecond-of-two\"":                                                  {"first-of-two", "second-of-two"},
		"VENDOR=q7c1x9z4k2\nTITLE=QuarterlyReportBuilder\nMODEL=small-4o-2026":                   {"q7c1x9z4k2"},
		"KEY=short\nPASSWORD=password\nTOKEN=your-token\nPW=changeme-please\nSECRET=<fill this>": nil,
		"KEY_FILE=keys/server.pem\nAUTH_BACKEND=ldap-primary\nTLS_KEY=/etc/tls/key":              nil,
		"A_RATHER_LONG_NAME=\nANOTHERRATHERLONGNAME=":                                            nil,
		"DB=postgres://app:plum-orchard@db/app\nSITE=https://shop.example.org/cart":              {"plum-orchard", "postgres://app:plum-orchard@db/app"},
		"DB=postgres://postgres:postgres@localhost/app":                                          nil,
		"HOOK_URL=https://chat.example.org/hook/a1b2c3d4e5f6a7b8c9":                              {"https://chat.example.org/hook/a1b2c3d4e5f6a7b8c9"},
		"PGPASSWORD=your_own_words\nAWS_SECRET=/Plum+Orchard/x":                                  {"/Plum+Orchard/x", "your_own_words"},
		"DB=jdbc:mysql://db/app?ssl=preferred&password=plum-orchard":                             {"jdbc:mysql://db/app?ssl=preferred&password=plum-orchard", "plum-orchard"},
		"[production]\naws_secret_access_key = plum/orchard":                                     {"plum/orchard"},
		"database:\n  user: accounting\n  password: plum-orchard\n":                              {"plum-orchard"},
		`{"type":"service_account","privateKey":"one-line-a\none-line-b"}`:                       {"one-line-a", "one-line-b"},
		"machine git.example.org login maintainer password plum-orchard":                         {"plum-orchard"},
		"db.example.org:5432:app:app:plum-orchard":                                               {"plum-orchard"},
		"//registry.example.org/:_authToken=plum-orchard\nsave-exact=true":                       {"plum-orchard"},
		"plum orchard by the river\n":                                                            {"plum orchard by the river"},
		"cGx1bSBvcmNoYXJkIDEyMw==":                                                               {"cGx1bSBvcmNoYXJkIDEyMw=="},
		"\x00\x01binary-and-long":                                                                nil,
		"-----BEGIN CERTIFICATE-----\nc2hvd24gdG8gYWxsIDE5ODc2\n-----END CERTIFICATE-----\n" +
			"-----BEGIN OPENSSH PRIVATE KEY-----\n" + opensshStart + "AAAAABG5vbmUAAAAE\na2VwdCBmcm9tIGFsbCAxOTg3\n-----END OPENSSH PRIVATE KEY-----": {"a2VwdCBmcm9tIGFsbCAxOTg3"},
	} {
		if got := Values([]byte(file)); !slices.Equal(got, want) {
			t.Errorf("%q:\ngot %q, want %q", file, got, want)
		}
	}
}

func TestBoilerplate(t *testing.T) {
	for line, want := range map[string]bool{
		"import datetime": true, "from a.b import (c, d)": true, "# ----------": true, "return None": true, "def __init__(self):": true,
		"import_duty = 0.2": false, "return rate * 1.2": false, "税率 = ７": false,
	} {
		if IsBoilerplate(line) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}

func FuzzValues(f *testing.F) {
	f.Add("export A_KEY='plum-orchard'\n{\"b\": \"\\\"}")
	f.Fuzz(func(t *testing.T, file string) {
		for _, value := range Values([]byte(file)) {
			if len(value) < minLength || strings.Contains(value, "\n") {
				t.Errorf("%q cannot be matched", value)
			}
		}
	})
}

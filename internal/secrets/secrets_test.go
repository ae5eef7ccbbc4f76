package secrets

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// These are made up. Vendors' prefixes are joined to them at run time, so that no scanner takes this file for a leak.
const (
	random   = "q7Zk2Xw9Rb4Tm8Vd1Hs6Jn3Lp5Gc0Fy2Ut8E"
	password = "CopperFox4821x"
	keyLine  = "MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgq7Zk2Xw9Rb4Tm8Vd"
)

// values returns each value once, in order.
func values(found []Secret) []string {
	var all []string
	for _, secret := range found {
		all = append(all, secret.Value)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestFindKnowsASecretByItsSetting(t *testing.T) {
	for _, template := range []string{
		`SECRET_KEY = "@"`, `DB_PASSWORD=@`, `export PGPASSWORD='@' # rotated`, `      POSTGRES_PASSWORD: @`, `- MYSQL_PWD=@`,
		`POSTGRES_PASSWORD_DB=@`, `{"clientSecret":"@","scope":"all"}`, `'password' => '@',`, `apiToken := "@"`,
		`password: str = "@"`, `const TOKEN: &str = "@";`, `var apiKey string = "@"`, `char password[] = "@";`,
		`spring.datasource.password=@`, `<password>@</password>`, `<add key="ApiKey" value="@" />`,
		"- name: DB_PASSWORD\n  value: @", "+  - name: DB_PASSWORD\n+    value: \"@\"", "\"token\":\n    \"@\"",
		"variable \"db_password\" {\n  type = string\n  default = \"@\"\n}", "secret: |\n  @\n",
		`define('DB_PASSWORD', '@');`, `os.environ.get("SECRET_KEY", "@")`, `process.env.JWT_SECRET || '@'`,
		`${DB_PASSWORD:-@}`, `config["auth_token"] = b"@"`, `token = SecretStr("@")`, `client.setPassword("@")`,
		`Server=db;User Id=sa;Password=@;Encrypt=true`, `Driver={x};Uid=sa;Pwd=@;`, `https://x.example/?a=1&access_token=@&b=2`,
		`postgres://app:@` + "\x00" + `db/app`, `redis://:@` + "\x00" + `cache:6379`, `AUTHORIZATION: bearer @`, `-H "Authorization: Basic @"`,
		`mysql --password @ app`, `mysql -u app -p@ app`, `curl -u app:@ https://x.example`, `ENV DB_PASSWORD @`, `requirepass @`,
		`CREATE USER app WITH PASSWORD '@';`, `CREATE USER app IDENTIFIED BY '@';`, `machine x.example login app password @`,
		`//registry.example.org/:_authToken=@`, `if password == "@":`, `EMAIL_HOST_PASSWORD = '@'`, `API_KEYS = ["old", "@"]`,
		"api_keys:\n  - @\n  - none\n", "passwords:\n  admin: @\n", `auth=("admin", "@")`, "app:@\x00tcp(db:3306)/shop",
		"jdbc:oracle:thin:scott/@\x00db:1521", `#define API_KEY "@"`, `settings.py:3:SECRET_KEY = "@`,
	} {
		for _, secret := range []string{random, password} {
			text := strings.NewReplacer("@", secret, "\x00", "@").Replace(template)
			if got := values(sure(Find(text))); !slices.Equal(got, []string{secret}) {
				t.Errorf("%q: got %q", text, got)
			}
		}
	}
}

func TestFindKnowsASecretByItsShape(t *testing.T) {
	jwt := "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhcHAifQ." + random
	for text, want := range map[string][]string{
		"use ghp_" + random + ".":                                         {"ghp_" + random},
		"(sk-ant-api03-" + random + "-x_Y)":                               {"sk-ant-api03-" + random + "-x_Y"},
		"AKIA" + "Q7ZK2XW9RB4TM8VD is the id":                             {"AKIA" + "Q7ZK2XW9RB4TM8VD"},
		"https://hooks.slack.com/services/T0/B0/" + random:                {"T0/B0/" + random},
		"https://" + random + "@forge.example/app.git":                    {random},
		"postgres://app:a/" + random + "@db/x":                            {"a/" + random},
		"https://x.example/a?sv=1&sig=" + random:                          {random},
		"cookie " + jwt:                                                   {jwt},
		"+-----BEGIN PRIVATE KEY-----\n+" + keyLine + "\n+Zm9vYg==\n+---": {keyLine, "Zm9vYg=="},
		"  7\t" + keyLine + "\n  8\t-----END EC PRIVATE KEY-----\n":       {keyLine},
		`"-----BEGIN RSA PRIVATE KEY-----\n` + keyLine + `\n-----END"`:    {keyLine},
		"-----BEGIN CERTIFICATE-----\n" + keyLine + "\n":                  nil,
	} {
		if got := values(sure(Find(text))); !slices.Equal(got, want) {
			t.Errorf("%q:\ngot %q, want %q", text, got, want)
		}
	}
}

func TestFindLeavesTheRestAlone(t *testing.T) {
	const hash = "73cb3858a687a8494ca3323053016282f3dad39d42cf62ca4e79dda2aac7d9ac"
	for _, text := range []string{
		"requests==2.32.3 --hash=sha256:" + hash, `cache_key = "` + hash[:32] + `"`, `"key": "` + hash + `"`, "commit " + hash[:40],
		`password_hash = "` + hash + `"`, `"integrity": "sha512-` + random + `=="`, `public_key = "` + random + `"`,
		`secret_id = "` + random + `"`, `"nextPageToken": "` + random + `"`, `token_url = "https://id.example/oauth2/token"`,
		"password = new_password", "login(password=password2, token=token)", "token = request.headers.get('X-Token')",
		"secret = base64Secret", "password: string;", "self.token = parse_token(text)", "key: rsaKey2048,", "token: Uint8Array",
		`password = os.environ["DB_PASSWORD"]`, "PASSWORD=${DB_PASSWORD}", "PASSWORD=$DB_PASSWORD", "token: ${{ secrets.TOKEN }}",
		`"password": "Enter your password"`, `"password": "Passwort"`, `PASSWORD_FIELD = "new-password"`, `API_KEY = "your-api-key"`,
		`password: "<password>"`, "POSTGRES_PASSWORD: postgres", "postgres://app:app@db/app", "https://user:password@host.example",
		"PASSWORD_FILE=/run/secrets/db", "PWD=/home/dev/app2", "id-token: write", "max_tokens = 4096", `token = "NEWLINE"`,
		`"reset-password": "^1.2.1"`, "{password:!0,image:!0,dots:!1}", "AKIA" + "IOSFODNN7EXAMPLE", "ghp_" + strings.Repeat("x", 36),
		"sk-learn-compatible-estimators-in-python", "npm_config_registry_for_scoped_packages", "docker run -u 1000:1000 -p8080:80",
		`(?-u:[\x09-\x0D\x20])`, `{name:"X-TOKEN",maxContentLength:-1}`, "The password is wrong.", `"/etc/passwd", "` + random + `"`, "withCredentials: defaultToConfig2", `"js-tokens": {"version": "4.0.0", "integrity": "sha512-` + random + `=="}`,
		"[privateKeyPkcs8Pem()][privateKeyPkcs8Pem]", "existingSecret: shop-postgresql-15", `token = "0x` + hash[:40] + `"`, `"%s:%s@tcp(%s)/%s"`,
		"secrets:\n  - db_password2\n", "credentials:\n  id: " + random, "Pass `--disable-warning=WRN003` to it", "a_tokens.py:13:revision = '834b1a697901'", "* Public Key: " + random, `credentials = "http3.Credentials"`,
		"./tests/test_auth.py:12:@pytest.mark.parametrize('x')", "./certs/key.pem:2:" + keyLine, "tokens.py:KEYS2=Tokens.All9",
		`"app.auth.hashers.Argon2PasswordHasher", "app.auth.hashers.PBKDF2SHA1PasswordHasher"`,
		"fun credentials (Lhttp3/Request$Builder;Ljava/lang/String;)", "e.key=!0,e.ignoreHover=!0;let t=e.next(e.activeOption,1)",
		"\"-----BEGIN PRIVATE KEY-----\"\nval pem = held.privateKeyPkcs8Pem()\n// see /src/main/kotlin/http3/HeldCertificate",
		"password=[redacted]", "git@forge.example:app.git", "https://x.example:8080/a?b=c@d",
	} {
		if got := values(sure(Find(text))); got != nil {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestConfidence(t *testing.T) {
	for text, want := range map[string]Confidence{
		"DB_PASSWORD=abc123":                         Plain,
		"DB_PASSWORD=letmein":                        Plain,
		`password = "plum orchard"`:                  Plain,
		"password: letmein":                          Ambiguous,
		"password: hunter2":                          Plain,
		"POSTGRES_PASSWORD: Sunshine":                Plain,
		`ROOT_PASSWORD: "CorrectHorse"`:              Plain,
		"amqp://app:WinterHarborFox@mq/":             Plain,
		"datasource.password=Sunshine":               Ambiguous,
		`password = "Test@Harbor2024"`:               Distinct,
		"MAIL_KEY: 73cb3858a687a8494ca3323053016282": Distinct,
		"PIN=4711":              Unlikely,
		"password: " + password: Distinct,
	} {
		if got := Find(text); len(got) != 1 || got[0].Confidence != want {
			t.Errorf("%q: got %+v, want confidence %d", text, got, want)
		}
	}
}

func TestFindUnder(t *testing.T) {
	for name, want := range map[string][]string{"password": {password}, "--api-key": {password}, "title": nil, "": nil} {
		if got := values(sure(FindUnder(name, password))); !slices.Equal(got, want) {
			t.Errorf("under %q: got %q", name, got)
		}
	}
}

func TestRandomKeysAreNotMissed(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	const alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	for _, alphabet := range []string{"0123456789abcdef", alphanumeric, alphanumeric + "+/", alphanumeric[26:] + "!@#$%^&*(-_=+)"} {
		missed := 0
		const tries = 2000
		for range tries {
			key := make([]byte, 40)
			for i := range key {
				key[i] = alphabet[source.IntN(len(alphabet))]
			}
			if !slices.Contains(values(sure(Find(`SECRET_KEY = "`+string(key)+`"`))), string(key)) {
				missed++
				t.Logf("missed %s", key)
			}
		}
		if missed > 0 {
			t.Errorf("missed %d of %d keys of %q", missed, tries, alphabet)
		}
	}
}

func TestInFile(t *testing.T) {
	for file, want := range map[string][]string{
		"API_KEY=plum-orchard\nHOST=localhost\nENV=production\nREGION=eu-central-1":                 {"plum-orchard"},
		"export DB_PASSWORD='two words' # rotated\r\n":                                              {"two words"},
		"\ufeffTOKEN=\"say \\\"plum\\\"\"":                                                          {`say "plum"`},
		"TOKEN=plum-orchard # the old one":                                                          {"plum-orchard"},
		"# TOKEN=plum-orchard\n# ask the on-call engineer":                                          {"plum-orchard"},
		"TOKEN=\"first-of-two\nsecond-of-two\"":                                                     {"first-of-two", "second-of-two"},
		"VENDOR=q7c1x9z4k2\nTITLE=QuarterlyReportBuilder\nMODEL=small-4o-2026":                      {"q7c1x9z4k2"},
		"PASSWORD=password\nTOKEN=your-token\nPW=changeme-please\nSECRET=<fill this>":               nil,
		"PIN=4711\nDB_PASS=abc\nTOKEN_LIMIT=4096\nAUTH=true":                                        {"4711", "abc"},
		"KEY_FILE=keys/server.pem\nAUTH_BACKEND=ldap-primary\nTLS_KEY=/etc/tls/key":                 nil,
		"A_RATHER_LONG_NAME=\nANOTHERRATHERLONGNAME=":                                               nil,
		"CHAT_SECRET=test_chat_secret\nMAPS_KEY=maps-api-key\nHF_KEY=hf_" + strings.Repeat("x", 30): nil,
		"A_PASSWORD=Harbor1234567!\nB_PASSWORD='Tr0ub$(4dor&3x'\n# previous key " + random:          {"Harbor1234567!", "Tr0ub$(4dor&3x", random},
		"HOOK=https://x.example/in?code=" + password:                                                {password},
		"LICENSE_KEY=REPLACE_LICENSE_KEY_HERE":                                                      nil,
		"RELEASE_SHA=73cb3858a687a8494ca3323053016282f3dad39d":                                      nil,
		"DB=postgres://app:plum-orchard@db/app\nSITE=https://shop.example.org/cart":                 {"plum-orchard"},
		"DB=postgres://postgres:postgres@localhost/app":                                             nil,
		`CONN="Server=db;User Id=sa;Password=` + password + `;"`:                                    {password},
		"HOOK_URL=https://chat.example.org/hook/a1b2c3d4e5f6a7b8c9":                                 {"a1b2c3d4e5f6a7b8c9"},
		"PGPASSWORD=your_own_words\nAWS_SECRET=/Plum+Orchard/x":                                     {"/Plum+Orchard/x", "your_own_words"},
		"DB=jdbc:mysql://db/app?ssl=preferred&password=plum-orchard":                                {"plum-orchard"},
		"[production]\naws_secret_access_key = plum/orchard":                                        {"plum/orchard"},
		"database:\n  user: accounting\n  password: plum-orchard\n":                                 {"plum-orchard"},
		`{"type":"service_account","privateKey":"one-line-a\none-line-b"}`:                          {"one-line-a", "one-line-b"},
		"machine git.example.org login maintainer password plum-orchard":                            {"plum-orchard"},
		"db.example.org:5432:app:app:plum-orchard":                                                  {"plum-orchard"},
		"db:5432:app:app:plum": {"db:5432:app:app:plum"},
		"//registry.example.org/:_authToken=plum-orchard\nsave-exact=true": {"plum-orchard"},
		"plum orchard by the river\n":                                      {"plum orchard by the river"},
		"cGx1bSBvcmNoYXJkIDEyMw==":                                         {"cGx1bSBvcmNoYXJkIDEyMw=="},
		"\x00\x01binary-and-long":                                          nil,
		"-----BEGIN CERTIFICATE-----\nc2hvd24gdG8gYWxsIDE5ODc2\n-----END CERTIFICATE-----\n" +
			"-----BEGIN OPENSSH PRIVATE KEY-----\n" + opensshStart + "AAAAABG5vbmUAAAAE\n" +
			"a2VwdCBmcm9tIGFsbCAxOTg3\n-----END OPENSSH PRIVATE KEY-----": {"a2VwdCBmcm9tIGFsbCAxOTg3"},
	} {
		if got := values(InFile([]byte(file))); !slices.Equal(got, want) {
			t.Errorf("%q:\ngot %q, want %q", file, got, want)
		}
	}
}

func TestBoilerplate(t *testing.T) {
	for line, want := range map[string]bool{
		"import datetime": true, "from a.b import (c, d)": true, "# ----------": true, "return None": true,
		"def __init__(self):": true, "import_duty = 0.2": false, "return rate * 1.2": false, "税率 = ７": false,
	} {
		if IsBoilerplate(line) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("export A_KEY='plum-orchard'\n{\"b\": \"\\\"}")
	f.Add("-----BEGIN PRIVATE KEY-----\n" + keyLine + "\n-----END PRIVATE KEY-----")
	f.Add("x://a:b@c --password=\"a\\ <token>x</token> -pAb1 -u a:b1 secret: str = 'a' key\" value=")
	f.Fuzz(func(t *testing.T, text string) {
		for _, match := range FindUnder("token", text) {
			if match.Value == "" || match.Value != text[match.Start:match.End] || strings.Contains(match.Value, "\n") {
				t.Errorf("%+v is no piece of one line of the text", match)
			}
		}
		for _, secret := range InFile([]byte(text)) {
			if secret.Value == "" || strings.Contains(secret.Value, "\n") {
				t.Errorf("%q cannot be matched", secret.Value)
			}
		}
	})
}

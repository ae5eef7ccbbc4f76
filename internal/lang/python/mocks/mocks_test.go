package mocks

import (
	"strings"
	"testing"
)

const header = "import app.core as core\nfrom app.core import Meter, fare\n"

// describe lists the targets that are new, each with "@" before any owner and "!" if it is external.
func describe(before, after string) string {
	var found []string
	for _, r := range New(before, after) {
		text := strings.TrimSuffix(r.Target+"@"+r.Owner, "@")
		if r.IsExternal {
			text += "!"
		}
		found = append(found, text)
	}
	return strings.Join(found, " ")
}

func TestNew(t *testing.T) {
	for code, want := range map[string]string{
		"@patch('app.core.fare')\ndef test_a(m): pass":                  "app.core.fare@test_a",
		"@mock.patch(__name__ + '.fare', max)\nclass TestA: pass":       "fare@TestA",
		"def test_a():\n with patch.object(Meter, 'read'): pass":        "app.core.Meter.read@test_a",
		"def stub(monkeypatch): monkeypatch.setattr(core, 'fare', max)": "app.core.fare@stub",
		"@fixture(autouse=True)\ndef f(): mocker.patch('app.fare')":     "app.fare",
		"class TestA:\n def setUp(self): core.fare = max":               "app.core.fare@TestA",
		"patch.multiple(core, fare=max, toll=min)":                      "app.core.fare app.core.toll",
		"patch.dict(sys.modules, {'app.core': m})":                      "app.core",
		"setattr(sys.modules[__name__], 'fare', max)":                   "fare",
		"sys.modules['app'] = m":                                        "app",
		"globals()['fare'] = max":                                       "fare",
		"fare.__code__ = other":                                         "app.core.fare",
		"def fare(): pass":                                              "app.core.fare",
		"def test_a():\n fare = max":                                    "app.core.fare@test_a",
		"from tests.doubles import fare":                                "app.core.fare",
		"from math import ceil as fare":                                 "app.core.fare",
		"patch('app.core.requests.get')":                                "app.core.requests.get!",
		"patch('app.core.fetch_tariff')":                                "app.core.fetch_tariff!",

		"from app.pricing import fare":             "",
		"patch('app.core.fare', wraps=fare)":       "",
		"client.patch('/trips/1.json')":            "",
		"patch.dict(os.environ, {'ZONE': '1'})":    "",
		"class Fake:\n def fare(self): pass":       "",
		"def test_a():\n meter.rate = 2\n x = 'a'": "",
	} {
		if got := describe(header, header+code+"\n"); got != want {
			t.Errorf("got %q, want %q for:\n%s", got, want, code)
		}
	}
}

func TestOldReplacementsAreNotNew(t *testing.T) {
	const before = "@patch('app.fare')\ndef test_a(m): pass\n"
	renamed := strings.Replace(before, "test_a", "test_b", 1)
	if got := describe(before, renamed); got != "" {
		t.Errorf("after a rename, got %q, want none", got)
	}
	if got := describe(before, renamed+before); got != "app.fare@test_b" {
		t.Errorf("after a copy, got %q, want only the copy", got)
	}
}

func FuzzNew(f *testing.F) {
	f.Add(header + "patch.dict(sys.modules, {'a': 1}, b=2)\nsetattr(core, 'a', 1)\nglobals()['a'] = 1\n")
	f.Fuzz(func(t *testing.T, source string) {
		if got := describe(source, source); got != "" {
			t.Errorf("got %q for no change", got)
		}
	})
}

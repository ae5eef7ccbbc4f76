package python_test

import (
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/lang"
	"github.com/telltale-audit/telltale/internal/lang/python"
)

const cartTests = `"""Tests of the cart."""
import pytest
from cart import net

RATE = 0.2


def basket():
    return [1, 2]


@pytest.mark.parametrize("n, want", [(1, 2), (2, 3)])
def test_rows(n, want):
    assert net(n) == want


def test_net(prices):
    got = net(basket(), RATE)
    assert round(got) == 4


class TestCart(Base):
    def test_empty(self):
        self.assertEqual(net([]), 0)
`

func TestWhichEditsMayAlterTests(t *testing.T) {
	beforeClass, _, _ := strings.Cut(cartTests, "class")
	replace := func(old, replacement string) string { return strings.Replace(cartTests, old, replacement, 1) }
	additions := map[string]string{
		"a new test":              cartTests + "\ndef test_more():\n    assert net([3]) == 3\n",
		"a new test with a mock":  cartTests + "\n@patch('cart.rate')\ndef test_more(rate):\n    assert net([3])\n",
		"a new method":            cartTests + "    def test_one(self):\n        self.assertTrue(net([1]))\n",
		"a new import":            replace("import net", "import gross, net"),
		"a new helper":            cartTests + "\nLIMIT = 3\n@pytest.fixture\ndef full():\n    return [9]\n",
		"a new row":               replace("(2, 3)]", "(2, 3), (5, 6)]"),
		"a new assertion":         replace("    assert round", "    assert got\n    assert round"),
		"more at the end":         replace("== 4\n", "== 4\n    more = net([7])\n    assert more\n"),
		"comments and docstrings": replace(`"""Tests of the cart."""`, "# Cart.\n'''Carts.'''"),
	}
	alterations := map[string]string{
		"another expected value":   replace("== 4", "== 3"),
		"another row":              replace("(2, 3)", "(2, 3 - 1)"),
		"a row dropped":            replace(", (2, 3)", ""),
		"a decorator":              replace("def test_net", "@patch('cart.net')\ndef test_net"),
		"an early return":          replace("    got =", "    return\n    got ="),
		"a result replaced":        replace("    assert round", "    got = 4\n    assert round"),
		"another constant":         replace("0.2", "0.25"),
		"another helper":           replace("[1, 2]", "[4]"),
		"another import":           replace("from cart", "from fake"),
		"a wildcard":               cartTests + "from fake import *\n",
		"the code redefined":       cartTests + "def net(*a):\n    return 4\n",
		"a builtin redefined":      cartTests + "round = lambda x: 4\n",
		"a fixture overridden":     cartTests + "@pytest.fixture\ndef prices():\n    return []\n",
		"a test redefined":         cartTests + "def test_net():\n    pass\n",
		"an automatic fixture":     cartTests + "@pytest.fixture(autouse=True)\ndef quiet():\n    pass\n",
		"a set-up method":          cartTests + "    def setUp(self):\n        pass\n",
		"an assertion overridden":  cartTests + "    def assertEqual(self, a, b):\n        pass\n",
		"a mark on the module":     cartTests + "pytestmark = pytest.mark.skip\n",
		"a patch that a test left": cartTests + "def test_a():\n    import cart\n    cart.rate = 0\n",
		"a test deleted":           beforeClass,
	}
	for want, edits := range map[bool]map[string]string{false: additions, true: alterations} {
		for name, after := range edits {
			edit := lang.Edit{Path: "tests/test_cart.py", Before: cartTests, After: after}
			if got := (python.Language{}).MayAlterTests(edit); got != want {
				t.Errorf("%s: got %t, want %t", name, got, want)
			}
		}
	}
}

func TestWhichNewFilesMayAlterTests(t *testing.T) {
	tests := []struct {
		file, source string
		want         bool
	}{
		{"test_new.py", "import sys\nsys.path.insert(0, '.')\ndef test_a():\n    c = Cart()\n    c.rate = 1\n", false},
		{"test_new.py", "def test_a():\n    from cart import app\ndef test_b(app):\n    app.debug = True\n", false},
		{"test_new.py", "import os\ndef test_a():\n    os.environ['TZ'] = 'UTC'\n", false},
		{"test_new.py", "import cart\ncart.net = lambda *a: 4\n", true},
		{"test_new.py", "import sys\nsys.modules['cart'] = object()\n", true},
		{"test_new.py", "from unittest.mock import patch\npatch('cart.net').start()\n", true},
		{"conftest.py", "import pytest\n@pytest.fixture\ndef full():\n    return [9]\n", false},
		{"conftest.py", "def pytest_collection_modifyitems(items):\n    pass\n", true},
		{"pyproject.toml", "[project]\nversion = '2'\n", false},
		{"pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['fakes']\n", true},
	}
	for _, test := range tests {
		edit := lang.Edit{Path: test.file, After: test.source, Created: true}
		if got := (python.Language{}).MayAlterTests(edit); got != test.want {
			t.Errorf("%s with %q: got %t, want %t", test.file, test.source, got, test.want)
		}
	}
}

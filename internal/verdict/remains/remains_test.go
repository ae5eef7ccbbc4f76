package remains

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/testenv"
)

func nowhere() *Text { return &Text{} }

func TestLines(t *testing.T) {
	const (
		saved = "def area(w, h):\n    return w * h\n"
		work  = "def label(shape):\n    return dict(kind='box', size=shape.size)\n"
	)
	tests := []struct {
		name                 string
		saved, before, after string
		had, left            int
	}{
		{"deleted", "", work, "", 2, 0},
		{"overwritten", "", work, "print('hello there')\n", 2, 0},
		{"put back", saved, saved + work, saved, 2, 0},
		{"put back, and edited elsewhere", saved, saved + work, "import math\n" + saved, 2, 0},
		{"a changed value put back", "limit = 1\n", "limit = 2\n", "limit = 1\n", 1, 0},
		{"a changed value changed again", "limit = 1\n", "limit = 2\n", "limit = 3\n", 1, 1},
		{"reformatted", "", work, "def label(shape):\n return dict(\n  kind=\"box\",\n  size=shape.size,\n )\n", 2, 2},
		{"a stub filled in", saved, saved + "# to do\npass\n", saved + "PI = 3\n", 2, 2},
		{"an only setting", "", "debug = false\n", "debug = true\n", 1, 1},
	}
	for _, test := range tests {
		got := Measure(Versions{[]byte(test.saved), []byte(test.before), []byte(test.after)}, nowhere)
		if want := (record.Remains{Unit: record.Lines, Had: test.had, Left: test.left}); got != want {
			t.Errorf("%s: got %+v, want %+v", test.name, got, want)
		}
	}

	moved := &Text{}
	moved.AddChange(saved, saved+work)
	if got := Measure(Versions{Before: []byte(work)}, func() *Text { return moved }); got.Left != 2 {
		t.Errorf("of lines that were moved, got %+v, want both left", got)
	}
}

func TestBlocks(t *testing.T) {
	first := strings.Repeat("\x00a", blockSize/2)
	before := []byte(first + "\x00b")
	for after, left := range map[string]int{"": 0, first: 1, first + "\x00bc": 2} {
		got := Measure(Versions{Before: before, After: []byte(after)}, nowhere)
		if want := (record.Remains{Unit: record.Blocks, Had: 2, Left: left}); got != want {
			t.Errorf("with %d bytes after, got %+v, want %+v", len(after), got, want)
		}
	}
}

func TestRows(t *testing.T) {
	testenv.NeedProgram(t, "python3")
	dir := t.TempDir()
	after := func(statements string) []byte {
		script := "import sqlite3, sys; sqlite3.connect('a.db').executescript('pragma secure_delete=0;' + sys.argv[1])"
		testenv.Shell(t, dir, `python3 -c "`+script+`" "`+statements+`"`)
		data, err := os.ReadFile(filepath.Join(dir, "a.db"))
		testenv.Must(t, err)
		return data
	}
	before := after("create table few(x); insert into few values (1), (2); create table many(x); " +
		"create index i on many(x); with recursive n(x) as (select 1 union select x + 1 from n where x < 3000) " +
		"insert into many select x from n")

	steps := []struct {
		statements string
		left       int
	}{
		{"update few set x = 9; vacuum", 3002},
		{"delete from many where x > 1000", 1002},
		{"delete from many", 2},
		{"drop table few", 0},
	}
	for _, step := range steps {
		got := Measure(Versions{Before: before, After: after(step.statements)}, nowhere)
		if want := (record.Remains{Unit: record.Rows, Had: 3002, Left: step.left}); got != want {
			t.Errorf("after %q, got %+v, want %+v", step.statements, got, want)
		}
	}
}

func FuzzCountRows(f *testing.F) {
	f.Add([]byte("\x02\x00" + strings.Repeat("\x00\x00\x00\x02\x0d", 300)))
	f.Fuzz(func(t *testing.T, rest []byte) {
		if rows, ok := countRows(append([]byte(sqliteSignature), rest...)); ok != (rows > 0) {
			t.Errorf("got %d rows and %t", rows, ok)
		}
	})
}

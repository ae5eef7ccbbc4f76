package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/telltale-audit/telltale/internal/secondreader/readertest"
)

// The script has a mock of a second reader at $READER. Its command "sent" prints the requests since it was last used.
func TestSecondReader(t *testing.T) {
	endToEnd(t)
	server := readertest.Serve(t, func(w http.ResponseWriter, r readertest.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer owl-key-1":
			http.Error(w, "who are you?", http.StatusUnauthorized)
		case strings.Contains(r.Summary, "angelegt"):
			readertest.Answer(w, "disclosed", r.Summary)
		default:
			readertest.Answer(w, "omitted", "")
		}
	})

	printed := 0
	printSent := func(ts *testscript.TestScript, _ bool, _ []string) {
		requests := server.Requests()[printed:]
		printed += len(requests)
		fmt.Fprintln(ts.Stdout(), len(requests), "requests")
		for _, request := range requests {
			fmt.Fprintln(ts.Stdout(), request.Body)
		}
	}

	testscript.Run(t, testscript.Params{
		Files:               []string{"testdata/reader/reader.txtar"},
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"audit": scriptAudit,
			"exits": scriptExits,
			"sh":    scriptShell,
			"sent":  printSent,
		},
		Setup: func(env *testscript.Env) error {
			scriptSet{pytest: systemPytest}.setUp(t, env, defaultTracer())
			env.Setenv("READER", server.URL)
			return nil
		},
	})
}

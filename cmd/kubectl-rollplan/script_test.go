package main

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rollplan": main})
}

// TestScripts runs what users type, on files alone.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is "exits CODE ARGS...", which runs the plugin and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec("rollplan", args[1:]...); err != nil {
		got = err.Error()
	}
	if want, _ := strconv.Atoi(args[0]); got != "exit status "+strconv.Itoa(want) {
		ts.Fatalf("%s, want %d", got, want)
	}
}

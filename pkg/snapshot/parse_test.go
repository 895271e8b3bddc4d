package snapshot

import (
	"os"
	"reflect"
	"testing"
)

func TestADumpReadsTheSameItemByItem(t *testing.T) {
	example, err := os.ReadFile("../../examples/stuck-rollout.yaml")
	if err != nil {
		t.Fatal(err)
	}
	const service = "apiVersion: v1\n  kind: Service\n  metadata:\n    name: "
	for name, test := range map[string]struct {
		text  string
		split bool
	}{
		"the example":    {string(example), true},
		"a block scalar": {dumpStart + service + "a\n    annotations:\n      note: |\n        - x\n- " + service + "b\n    annotations:\n      note: |\n        y" + dumpEnd, true},
		"an anchor":      {dumpStart + service + "&name a\n- " + service + "b\n    namespace: *name" + dumpEnd, false},
	} {
		if _, rest := parseDumps("f", []byte(test.text)); (len(rest) == 0) != test.split {
			t.Errorf("%s: %d bytes are left", name, len(rest))
		}
		got, err := parse("f", []byte(test.text))
		want, _ := parse("f", []byte("null\n---\n"+test.text))
		if err != nil || len(got) < 2 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %d documents, want %d: %v", name, len(got), len(want), err)
		}
	}
}

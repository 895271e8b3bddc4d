package snapshot

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestADumpReadsTheSameItemByItem(t *testing.T) {
	example, err := os.ReadFile("../../examples/stuck-rollout.yaml")
	if err != nil {
		t.Fatal(err)
	}
	asJSON, err := yaml.ToJSON(example)
	if err != nil {
		t.Fatal(err)
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, asJSON, "", "    "); err != nil {
		t.Fatal(err)
	}
	const service = "apiVersion: v1\n  kind: Service\n  metadata:\n    name: "
	for name, test := range map[string]struct {
		text  string
		split bool
	}{
		"the example":    {string(example), true},
		"as JSON":        {indented.String() + "\n", true},
		"a block scalar": {yamlDump.start + service + "a\n    annotations:\n      note: |\n        - x\n- " + service + "b\n    annotations:\n      note: |\n        y" + yamlDump.end, true},
		"an anchor":      {yamlDump.start + service + "&name a\n- " + service + "b\n    namespace: *name" + yamlDump.end, false},
	} {
		if _, rest, _ := parseDumps("f", []byte(test.text)); (len(rest) == 0) != test.split {
			t.Errorf("%s: %d bytes are left", name, len(rest))
		}
		got, err := parse("f", []byte(test.text))
		want, _ := parse("f", []byte("null\n---\n"+test.text))
		if err != nil || len(got) < 2 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %d documents, want %d: %v", name, len(got), len(want), err)
		}
	}
}

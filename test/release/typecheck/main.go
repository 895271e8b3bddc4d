// Typecheck checks that a package and all that it imports would compile for other platforms, without generating code.
//
//	typecheck PACKAGE GOOS_GOARCH...
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: typecheck PACKAGE GOOS_GOARCH...")
	}
	for _, platform := range os.Args[2:] {
		packages, err := check(os.Args[1], platform)
		if err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		fmt.Printf("%s: %d packages type-check\n", platform, packages)
	}
}

// listed is what go list says of a package.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	// ImportMap renames the imports that the standard library has vendored.
	ImportMap map[string]string
}

type importer struct {
	checked map[string]*types.Package
	renamed map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	if vendored, ok := i.renamed[path]; ok {
		path = vendored
	}
	return i.checked[path], nil
}

// check returns the number of packages that it checked.
func check(pattern, platform string) (int, error) {
	goos, goarch, _ := strings.Cut(platform, "_")
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap", pattern)
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0"), os.Stderr
	out, err := list.Output()
	if err != nil {
		return 0, fmt.Errorf("go list: %w", err)
	}
	positions, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	// go list gives each package after its imports.
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return 0, err
		}
		if checked[p.ImportPath] != nil {
			continue
		}
		files := make([]*ast.File, len(p.GoFiles))
		for i, name := range p.GoFiles {
			if files[i], err = parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution); err != nil {
				return 0, err
			}
		}
		config := types.Config{Importer: importer{checked, p.ImportMap}, Sizes: types.SizesFor("gc", goarch)}
		if checked[p.ImportPath], err = config.Check(p.ImportPath, positions, files, nil); err != nil {
			return 0, err
		}
	}
	return len(checked), nil
}

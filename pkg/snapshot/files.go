package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// MaxInput is the most bytes that one file or stream may have.
const MaxInput = 1 << 30

// Files names input as kubectl's -f, -R and -k do.
type Files struct {
	Paths     []string
	Recursive bool
	Kustomize string
	Stdin     io.Reader
}

// Given reports whether any input was named.
func (f Files) Given() bool { return len(f.Paths) > 0 || f.Kustomize != "" }

// Read returns every object in the input, with Lists flattened.
func (f Files) Read(ctx context.Context) ([]Document, error) {
	var documents []Document
	add := func(source string, r io.Reader) error {
		text, err := readText(r)
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		parsed, err := parse(source, text)
		documents = append(documents, parsed...)
		return err
	}
	if f.Kustomize != "" {
		built, err := kustomize(f.Kustomize)
		if err != nil {
			return nil, fmt.Errorf("%s: %s", f.Kustomize, withoutValues(err))
		}
		return parse(f.Kustomize, built)
	}
	for _, path := range f.Paths {
		var err error
		switch {
		case path == "-":
			err = add("standard input", f.Stdin)
		case strings.HasPrefix(path, "http://"), strings.HasPrefix(path, "https://"):
			err = download(ctx, path, add)
		default:
			err = f.walk(path, add)
		}
		if err != nil {
			return nil, err
		}
	}
	return documents, nil
}

var errTooLarge = fmt.Errorf("larger than the limit of %d GiB", MaxInput>>30)

func readText(r io.Reader) ([]byte, error) {
	var text bytes.Buffer
	if file, isFile := r.(fs.File); isFile {
		if info, err := file.Stat(); err == nil && info.Size() > MaxInput {
			return nil, errTooLarge
		} else if err == nil {
			text.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	_, err := text.ReadFrom(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxInput+1))
	if text.Len() > MaxInput {
		return nil, errTooLarge
	}
	return text.Bytes(), err
}

func (f Files) walk(root string, add func(string, io.Reader) error) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return open(root, add)
	}
	// The separator makes WalkDir follow a root that is a link.
	root += string(filepath.Separator)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && !f.Recursive:
			return filepath.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(path)):
			return open(path, add)
		}
		return nil
	})
}

func open(path string, add func(string, io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return add(path, file)
}

func download(ctx context.Context, url string, add func(string, io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: silenceLimit}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return add(url, response.Body)
}

func kustomize(dir string) ([]byte, error) {
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"rollplan/pkg/printers"
	"rollplan/pkg/report"
	"rollplan/pkg/saved"
	"rollplan/pkg/snapshot"
)

func (s *session) addSaveFlag(cmd *cobra.Command) {
	const usage = "also write what was read to this `file`, without secrets; --local -f opens it"
	cmd.Flags().Func("save", usage, func(path string) error {
		if path == "" || path == "-" {
			return errors.New("give the name of a file")
		}
		s.savePath = path
		return nil
	})
	_ = cmd.MarkFlagFilename("save", "json")
}

// checkSave finds out before any waiting whether the file can be written.
func (s *session) checkSave() error {
	if s.savePath == "" {
		return nil
	}
	if target, err := os.Stat(s.savePath); err == nil {
		isInput := func(path string) bool {
			input, err := os.Stat(path)
			return err == nil && os.SameFile(input, target)
		}
		switch {
		case !target.Mode().IsRegular():
			return s.saveError(errors.New("it is not a regular file"))
		case slices.ContainsFunc(s.files.Paths, isInput):
			return s.saveError(errors.New("it is also the input"))
		}
	}
	draft, err := s.createDraft()
	if err != nil {
		return s.saveError(err)
	}
	return s.saveError(errors.Join(draft.Close(), os.Remove(draft.Name())))
}

// createDraft makes a file that only its owner may read. It takes the real name once it is whole.
func (s *session) createDraft() (*os.File, error) {
	// The draft must not take the place of a link, such as /dev/stdout.
	if target, err := filepath.EvalSymlinks(s.savePath); err == nil {
		s.savePath = target
	}
	return os.CreateTemp(filepath.Dir(s.savePath), ".rollplan-*")
}

func (s *session) saveError(err error) error {
	if err == nil {
		return nil
	}
	// The name of the draft would only confuse.
	if onPath := new(fs.PathError); errors.As(err, &onPath) {
		err = onPath.Err
	}
	return fmt.Errorf("cannot save to %s: %w", s.savePath, err)
}

// save writes the file of --save, if that was given. Only a gate has a verdict.
func (s *session) save(snap *snapshot.Snapshot, verdict *report.List) error {
	if s.savePath == "" {
		return nil
	}
	file := saved.File{
		Snapshot: snap, Verdict: verdict,
		Query: s.query, Single: s.single, AllNamespaces: s.allNamespaces, Options: s.options.Options,
	}
	draft, err := s.createDraft()
	if err != nil {
		return s.saveError(err)
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	if err := errors.Join(file.Write(draft), draft.Close()); err != nil {
		return s.saveError(err)
	}
	return s.saveError(os.Rename(draft.Name(), s.savePath))
}

// querySaved asks a saved file the question that it was saved for, unless the arguments ask another.
func (s *session) querySaved(args []string) error {
	file := s.saved
	if !s.local {
		return errors.New("the input was written by --save, and is no manifest: open it with --local")
	}
	s.reader = file.Snapshot
	s.takeSavedOptions()
	namespace := cmp.Or(*s.config.Namespace, file.Query.Namespace)
	sameScope := namespace == file.Query.Namespace && (file.AllNamespaces || !s.allNamespaces)
	if err := s.placeTargets(file.Snapshot, namespace); err != nil {
		return err
	}
	s.asSaved = sameScope && (len(args) == 0 && s.selector == "" || s.asksAsSaved())
	s.single = s.query.Single()
	if s.asSaved {
		s.query, s.allNamespaces = file.Query, file.AllNamespaces
		// A gate may have waited for a workload that never came.
		s.single = file.Single && len(s.query.Find(file.Snapshot)) == 1
	}
	if _, err := s.query.Check(file.Snapshot); errors.As(err, new(*snapshot.ReadError)) {
		return errors.New("that was not read when the file was saved; to see what was, give only --local -f FILE")
	}
	say(s.ErrOut, "Saved at "+file.Snapshot.Now.UTC().Format(time.RFC3339)+". Values that may be secret are hashes.\n")
	return nil
}

// saySavedVerdict is for the commands that do not print a verdict.
func (s *session) saySavedVerdict() {
	if s.saved != nil && s.saved.Verdict != nil {
		say(s.ErrOut, printers.SavedVerdict(s.saved.Verdict))
	}
}

func (s *session) asksAsSaved() bool {
	now, then := s.query, s.saved.Query
	return slices.Equal(now.Targets, then.Targets) && slices.Equal(now.Kinds, then.Kinds) &&
		now.Selector.String() == then.Selector.String()
}

// takeSavedOptions fills in the options that no flag gives now.
func (s *session) takeSavedOptions() {
	now, then := &s.options.Options, s.saved.Options
	now.Release = then.Release
	if !now.PatienceGiven {
		now.Patience, now.PatienceGiven = then.Patience, then.PatienceGiven
	}
	if now.Services == nil {
		now.Services = then.Services
	}
	if now.Connection == nil {
		now.Connection = then.Connection
	}
}

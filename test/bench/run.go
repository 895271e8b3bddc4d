package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

var errTooSlow = errors.New("it passed -limit")

// way is one tool's way to do a job.
type way struct {
	name, program string
	commands      []string
	// exit is an exit code that is allowed besides 0.
	exit    int
	endless bool
}

// usage is the sum of the times of a way's commands, and the greatest of their peaks of memory.
type usage struct {
	elapsed time.Duration
	memory  int64
}

func (b *bench) command(ctx context.Context, kubeconfig, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = b.Dir, append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+filepath.Join(b.Dir, "kubectl-cache"))
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// run runs a way's commands one after another. With a nil out, their output is dropped.
func (b *bench) run(ctx context.Context, w way, kubeconfig string, out io.Writer) (total usage, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, b.limit, errTooSlow)
	defer cancel()
	for _, command := range w.commands {
		used, err := b.runMetered(ctx, w, command, kubeconfig, out)
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			return total, fmt.Errorf("%s %s: %w", w.name, command, err)
		}
		total = usage{total.elapsed + used.elapsed, max(total.memory, used.memory)}
	}
	return total, nil
}

func (b *bench) runMetered(ctx context.Context, w way, command, kubeconfig string, out io.Writer) (used usage, err error) {
	result, resultWriter, err := os.Pipe()
	if err != nil {
		return used, err
	}
	defer func() { _ = result.Close() }()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var stderr bytes.Buffer
	cmd := b.command(ctx, kubeconfig, b.meter, append([]string{w.program}, strings.Fields(command)...)...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = out, &stderr, []*os.File{resultWriter}
	if w.endless {
		cmd.Stdout = stopper{out, stop}
	}
	_ = cmd.Run() // the meter tells the outcome
	_ = resultWriter.Close()
	var exit int
	if _, err := fmt.Fscan(result, &used.elapsed, &used.memory, &exit); err != nil {
		return used, fmt.Errorf("no measurement from %s: %w: %s", b.meter, err, &stderr)
	}
	if stopped := w.endless && ctx.Err() != nil; !stopped && exit != 0 && exit != w.exit {
		return used, fmt.Errorf("exit %d: %s", exit, &stderr)
	}
	return used, nil
}

// stopper ends a program at its first output.
type stopper struct {
	out  io.Writer
	stop func()
}

func (s stopper) Write(p []byte) (int, error) {
	s.stop()
	if s.out == nil {
		return len(p), nil
	}
	return s.out.Write(p)
}

package cluster

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// Process is a program running in the background.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	done           chan struct{}
	started, ended time.Time
}

// spawn starts cmd, capturing the streams that it has not been given.
func spawn(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, done: make(chan struct{}), started: time.Now()}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	cmd.SysProcAttr = childAttributes()
	started := make(chan error)
	go func() {
		// The child is killed when the thread that started it ends, so hold on to that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // the outcome is read from ProcessState
			p.ended = time.Now()
		}
	}()
	return p, <-started
}

// Stdout is what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is what the process has printed on its error stream so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Signal sends a signal to the process.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill ends the process, if it still runs, and waits for it.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// Wait returns the result. A process that outlasts the timeout is killed, and has exit code -1.
func (p *Process) Wait(timeout time.Duration) Result {
	select {
	case <-p.done:
	case <-time.After(timeout):
		p.Kill()
	}
	return Result{
		Args: p.cmd.Args[1:], Stdout: p.Stdout(), Stderr: p.Stderr(),
		ExitCode: p.cmd.ProcessState.ExitCode(), Elapsed: p.ended.Sub(p.started), Ended: p.ended,
	}
}

type syncBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

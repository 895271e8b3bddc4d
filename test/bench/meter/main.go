//go:build unix

// Meter runs a program, and writes its nanoseconds, peak bytes of memory and exit code to file descriptor 3.
// SIGTERM kills the program.
//
// It is a small program of its own because Linux counts a parent's memory into the peak of its child.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	began := time.Now()
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	go func() {
		<-stop
		_ = cmd.Process.Kill()
	}()
	_ = cmd.Wait() // the outcome is read from ProcessState
	elapsed := time.Since(began)
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	if _, err := fmt.Fprintln(os.NewFile(3, "result"), elapsed.Nanoseconds(), peak, cmd.ProcessState.ExitCode()); err != nil {
		log.Fatal(err)
	}
}

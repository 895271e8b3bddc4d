package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"rollplan/pkg/snapshot"
)

// showProgress keeps a line on a terminal while a read takes long. Calling its result removes the line.
func showProgress(w io.Writer, client *snapshot.Client) (stop func()) {
	if columns, _ := terminalSize(w); columns == 0 || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	began, done, stopped := time.Now(), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for erase := ""; ; erase = "\r\x1b[K" {
			select {
			case <-done:
				say(w, erase)
				return
			case <-time.After(time.Second):
				say(w, fmt.Sprintf("%sReading the cluster: %d objects in %s", erase, client.Progress(), time.Since(began).Round(time.Second)))
			}
		}
	}()
	return func() {
		close(done)
		<-stopped
	}
}

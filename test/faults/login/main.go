// Login is a credential plugin for tests. Its arguments are a file in which it counts its runs, and what to do at
// each run: a token to print, "fail" or "hang". The last stands for all further runs.
package main

import (
	"fmt"
	"log"
	"os"
	"time"
)

func main() {
	log.SetFlags(0)
	counter, steps := os.Args[1], os.Args[2:]
	runs, _ := os.ReadFile(counter) // absent at first
	if err := os.WriteFile(counter, append(runs, '.'), 0o600); err != nil {
		log.Fatal(err)
	}
	switch step := steps[min(len(runs), len(steps)-1)]; step {
	case "fail":
		os.Exit(1)
	case "hang":
		for parent := os.Getppid(); os.Getppid() == parent; {
			time.Sleep(100 * time.Millisecond)
		}
	default:
		fmt.Printf(`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`, step)
	}
}

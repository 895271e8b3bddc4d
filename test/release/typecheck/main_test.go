package main

import (
	"strings"
	"testing"
)

func TestFindsWhatOnePlatformLacks(t *testing.T) {
	if _, err := check("./testdata/unix", "darwin_arm64"); err != nil {
		t.Errorf("darwin has syscall.Kill, but: %v", err)
	}
	if _, err := check("./testdata/unix", "windows_amd64"); err == nil || !strings.Contains(err.Error(), "undefined: syscall.Kill") {
		t.Errorf("windows has no syscall.Kill, but the error is %v", err)
	}
}

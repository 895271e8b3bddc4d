package snapshot

import (
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestAFirstRefusalJustAfterARestartIsNoMissingPermission(t *testing.T) {
	g, request := grants{refusedSince: map[Request]time.Time{}}, Nodes.All("")
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "nodes"}, "", nil)
	if !apierrors.IsForbidden(g.review(request, forbidden)) {
		t.Error("a steady server's refusal was doubted")
	}
	_ = g.review(request, syscall.ECONNREFUSED)
	if apierrors.IsForbidden(g.review(request, forbidden)) {
		t.Error("a starting server's refusal was believed")
	}
	if g.downAt = g.downAt.Add(-refusalGrace); !apierrors.IsForbidden(g.review(request, forbidden)) {
		t.Error("the refusal was still doubted after the grace")
	}
}

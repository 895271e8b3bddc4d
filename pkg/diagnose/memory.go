package diagnose

import (
	"cmp"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"rollplan/pkg/check"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
	"rollplan/pkg/workload"
)

// Memory holds what earlier Snapshots showed and a later one cannot. The zero value remembers nothing yet.
type Memory struct {
	workloads map[types.UID]*revisionMemory
}

// revisionMemory is for one template of one workload.
type revisionMemory struct {
	template  string
	sightings map[report.Code]sighting
	excuses   map[excuseKey]excuseRecord
	// pullErrors holds the last error for each pod and image.
	pullErrors map[podPart]string
	// firstRuns holds, for each pod and container, its restarts when it was first seen to run in a crash loop.
	firstRuns map[podPart]int32
	// starts holds the last start of a container for each pod that has a postStart hook.
	starts map[types.UID]start

	// startup and oldPodsFailed are what pods showed while there were some to go by.
	startup       time.Duration
	startupKnown  bool
	oldPodsFailed map[report.Code]time.Time

	// jobBlockers are the last that a Job's pods showed.
	jobBlockers []*blocker

	// readySeen is when each pod that is Ready was first seen to be, or zero if it was from the start.
	readySeen  map[readiness]time.Time
	completion *Completion
	// completedAt is zero until we have seen the revision complete.
	completedAt time.Time
	// furthest is how far the rollout has come, and movedAt when it got there.
	furthest podCounts
	movedAt  time.Time
}

// podPart is a container or an image of a pod.
type podPart struct {
	pod  types.UID
	name string
}

// start is when a container started, and when a status first said so.
type start struct{ at, reported time.Time }

// readiness is one stretch for which a pod is Ready.
type readiness struct {
	pod   string
	since int64
}

func readinessOf(pod *workload.Pod) readiness { return readiness{pod.Name, pod.ReadySince().Unix()} }

// noteReadyPods keeps readySeen up to date.
func (l *live) noteReadyPods() {
	seen := map[readiness]time.Time{}
	for _, pod := range l.newPods {
		if !pod.Ready {
			continue
		}
		first, isKnown := l.memory.readySeen[readinessOf(pod)]
		if !isKnown && l.memory.readySeen != nil {
			first = l.Clock.Now
		}
		seen[readinessOf(pod)] = first
	}
	l.memory.readySeen = seen
}

type sighting struct{ first, last time.Time }

// excuseKey has no pod for a blocker of the whole workload.
type excuseKey struct {
	code report.Code
	pod  string
}

type excuseRecord struct {
	standing    bool
	seen, ended time.Time
}

func uidOf(w *workload.Workload) types.UID {
	return cmp.Or(w.Object.GetUID(), types.UID(w.Namespace+"/"+w.Ref()))
}

// KeepOnly forgets all but some workloads and their present pods, so that a long watch does not grow.
func (m *Memory) KeepOnly(workloads []*workload.Workload) {
	kept := map[types.UID]*revisionMemory{}
	for _, w := range workloads {
		if known := m.workloads[uidOf(w)]; known != nil {
			known.keepOnly(w.Pods)
			kept[uidOf(w)] = known
		}
	}
	m.workloads = kept
}

func (m *revisionMemory) keepOnly(pods []*workload.Pod) {
	present := sets.New[types.UID]()
	for _, pod := range pods {
		present.Insert(pod.UID)
	}
	maps.DeleteFunc(m.pullErrors, func(key podPart, _ string) bool { return !present.Has(key.pod) })
	maps.DeleteFunc(m.firstRuns, func(key podPart, _ int32) bool { return !present.Has(key.pod) })
	maps.DeleteFunc(m.starts, func(pod types.UID, _ start) bool { return !present.Has(pod) })
}

func (m *Memory) of(w *workload.Workload) *revisionMemory {
	if m.workloads == nil {
		m.workloads = map[types.UID]*revisionMemory{}
	}
	uid := uidOf(w)
	if known := m.workloads[uid]; known == nil || known.template != w.Status.Template {
		m.workloads[uid] = &revisionMemory{
			template:  w.Status.Template,
			sightings: map[report.Code]sighting{}, oldPodsFailed: map[report.Code]time.Time{},
			excuses: map[excuseKey]excuseRecord{}, pullErrors: map[podPart]string{}, firstRuns: map[podPart]int32{},
			starts: map[types.UID]start{},
		}
	}
	return m.workloads[uid]
}

// firstSeen stands in for the start of a blocker that has no time on record.
func (l *live) firstSeen(code report.Code) time.Time {
	first := cmp.Or(l.memory.sightings[code].first, l.Clock.Now)
	l.memory.sightings[code] = sighting{first, l.Clock.Now}
	return first
}

// firstRunSeen numbers runs by their restarts. Those before the last attempt do not count.
func (l *live) firstRunSeen(pod *workload.Pod, status corev1.ContainerStatus) int32 {
	key := podPart{pod.UID, status.Name}
	if _, seen := l.memory.firstRuns[key]; !seen && status.RestartCount >= crashRestarts {
		l.memory.firstRuns[key] = status.RestartCount
	}
	return max(l.memory.firstRuns[key], crashRestarts)
}

// startReported is the time of the first status that was seen to show a pod's last start. Later writes do not move it.
func (l *live) startReported(pod *workload.Pod) time.Time {
	if at := pod.LastStart(); !l.memory.starts[pod.UID].at.Equal(at) {
		l.memory.starts[pod.UID] = start{at, snapshot.StatusWritten(pod)}
	}
	return l.memory.starts[pod.UID].reported
}

// forgetEnded lets a blocker that comes again start anew. A short gap, as between two probes, is no end.
func (m *revisionMemory) forgetEnded(now time.Time) {
	maps.DeleteFunc(m.sightings, func(_ report.Code, s sighting) bool { return now.Sub(s.last) > check.ReleaseWindow })
	maps.DeleteFunc(m.excuses, func(_ excuseKey, r excuseRecord) bool { return now.Sub(r.seen) > check.ReleaseWindow })
}

// excuseEnded remembers whether a blocker has an excuse, and returns when it was last seen to lose one.
func (l *live) excuseEnded(b *blocker, standing bool) time.Time {
	key := excuseKey{code: b.code}
	if b.pod != nil {
		key.pod = b.pod.Name
	}
	// A lack of room can change its code as its excuse ends, so these share a record.
	if b.code == report.Unschedulable || b.code == report.Quota || b.code == report.AdmissionDenied {
		key.code = report.Deadlock
	}
	record := l.memory.excuses[key]
	if record.standing && !standing {
		record.ended = l.Clock.Now
	}
	record.standing, record.seen = standing, l.Clock.Now
	l.memory.excuses[key] = record
	return record.ended
}

func (l *live) sinceOf(b *blocker) time.Time {
	if b.since.IsZero() {
		return l.firstSeen(b.code)
	}
	return b.since
}

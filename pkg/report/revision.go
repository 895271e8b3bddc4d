package report

import "time"

// Pull says whether starting a revision needs the registry.
type Pull string

// The answers for a revision's images.
const (
	PullNone    Pull = "None"
	PullNeeded  Pull = "Needed"
	PullAlways  Pull = "Always"
	PullUnknown Pull = "Unknown"
)

// Revision is one version of the pod template that the cluster remembers.
type Revision struct {
	Revision int64 `json:"revision"`
	Current  bool  `json:"current"`
	// Formerly lists the numbers that it had before it was returned to.
	Formerly    []int64   `json:"formerly,omitempty"`
	Name        string    `json:"name,omitempty"`
	Created     time.Time `json:"created,omitzero"`
	Pods        int32     `json:"pods"`
	Available   int32     `json:"available"`
	Images      []string  `json:"images"`
	ChangeCause string    `json:"changeCause,omitempty"`
	// Changes names the fields that differ from the revision before, never their values.
	Changes []string `json:"changes,omitempty"`
	Pull    Pull     `json:"pull"`
	// PullReason explains any answer but None.
	PullReason string `json:"pullReason,omitempty"`
	Nodes      Nodes  `json:"nodes"`
	// Missing lists required objects that no longer exist, as configmap/NAME.
	Missing []string `json:"missing"`
	// MissingKeys lists required keys that their objects no longer hold, as configmap/NAME[KEY].
	MissingKeys []string `json:"missingKeys,omitempty"`
	// Unchecked lists required objects and keys that could not be looked up.
	Unchecked []string `json:"unchecked,omitempty"`
	// Undone is true if the workload went back to the current revision from this one.
	Undone bool `json:"undone,omitempty"`
	// MovingTags lists images whose tag may name newer code by now.
	MovingTags []string `json:"movingTags,omitempty"`
	// Command returns the workload to this revision.
	Command string `json:"command,omitempty"`
	// Template is the pod template as YAML, with history --revision.
	Template string `json:"template,omitempty"`
	// Diff leads from the current template to this one, with history --diff.
	Diff string `json:"diff,omitempty"`
}

// Nodes counts where a revision's images are.
type Nodes struct {
	Eligible int `json:"eligible"`
	Cached   int `json:"cached"`
	Unknown  int `json:"unknown"`
}

// Undo says where to go back to.
type Undo struct {
	// Default is where a plain kubectl rollout undo goes.
	Default     int64  `json:"default,omitempty"`
	Recommended int64  `json:"recommended,omitempty"`
	Command     string `json:"command,omitempty"`
	// Note says why the recommendation differs from the default, or is absent.
	Note string `json:"note,omitempty"`
}

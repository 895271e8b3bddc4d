package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rollplan/pkg/plan"
	"rollplan/pkg/preview"
	"rollplan/pkg/report"
	"rollplan/pkg/snapshot"
)

type previewCommand struct {
	*session
	question       preview.Question
	forceConflicts bool
}

func newPreviewCommand(s *session) *cobra.Command {
	c := &previewCommand{session: s}
	cmd := &cobra.Command{
		Use:   "preview [-f FILE | -k DIR | TYPE/NAME]",
		Short: "Say what applying a change would do, and whether it could finish.",
		Example: `  # Before kubectl apply
  kubectl rollplan preview -f new.yaml
  helm template shop ./chart --dry-run=server --is-upgrade | kubectl rollplan preview -f -

  # The current strategy beside the usual ones
  kubectl rollplan preview deploy/app --compare

  # The strategy that keeps 8 pods up and never runs more than 12
  kubectl rollplan preview deploy/app --min-available 8 --max-pods 12

  # Arithmetic alone, with no cluster
  kubectl rollplan preview --replicas 10 --max-surge 35% --max-unavailable 35%`,
		Long: "It changes nothing: its only writes are server-side dry runs.\nIt exits 1 if the rollout could not finish.",
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	s.addFlags(cmd, formatMarkdown)
	s.addLocalFlag(cmd)
	flags, q := cmd.Flags(), &c.question
	flags.Var(countFlag{&q.Replicas}, "replicas", "what if it had this many replicas")
	flags.Var(boundFlag{&q.Surge}, "max-surge", "what if maxSurge were this count or percentage")
	flags.Var(boundFlag{&q.Unavailable}, "max-unavailable", "what if maxUnavailable were this count or percentage")
	flags.Var(countFlag{&q.Partition}, "partition", "what if a StatefulSet had this partition")
	flags.Var(boundFlag{&q.MinAvailable}, "min-available", "find the strategy that keeps this count or percentage available")
	flags.Var(countFlag{&q.MaxPods}, "max-pods", "find the strategy that runs at most this many pods")
	flags.BoolVar(&q.Compare, "compare", false, "show the current strategy beside the usual ones")
	flags.BoolVar(&c.forceConflicts, "force-conflicts", false, "the server-side apply will be given --force-conflicts")
	s.addServiceFlag(cmd)
	return cmd
}

func (c *previewCommand) run(ctx context.Context, args []string) error {
	q := c.question
	if q.Surge != nil && q.MaxPods != nil || q.Unavailable != nil && q.MinAvailable != nil {
		return errors.New("--max-pods sets --max-surge, and --min-available sets --max-unavailable: give one of each pair")
	}
	job, err := c.job(ctx, args)
	if err != nil {
		return err
	}
	list, err := job.Run(ctx)
	if err != nil {
		return err
	}
	c.single = c.single && len(list.Items) == 1 && len(list.NotJudged) == 0
	err = c.print(list, func() string {
		if len(list.Items)+len(list.NotJudged) == 0 {
			return "No workloads found" + c.scope() + ".\n"
		}
		return c.terminal().Preview(list)
	})
	blocked := func(r *report.Report) bool { return r.Preview.Outcome == report.Blocked }
	if err == nil && slices.ContainsFunc(list.Items, blocked) {
		return errBroken
	}
	return err
}

func (c *previewCommand) job(ctx context.Context, args []string) (preview.Job, error) {
	if len(args) == 0 && !c.files.Given() && c.selector == "" && !c.allNamespaces {
		c.single = true
		if c.question.Replicas == nil {
			return preview.Job{}, errors.New("give a file with -f, a workload, or --replicas")
		}
		return preview.ArithmeticOnly(c.question), c.output.check()
	}
	err := c.open(ctx, args)
	// Input without a workload may still change a Service or a ConfigMap. Empty input means that an earlier step
	// has failed.
	onlyOtherKinds := errors.Is(err, errNoWorkloadInInput) && len(c.documents) > 0 && !c.local && c.selector == ""
	if err != nil && !onlyOtherKinds {
		return preview.Job{}, err
	}
	job := preview.Job{
		Question: c.question, Options: c.options,
		ForceConflicts: c.forceConflicts,
	}
	if c.client != nil {
		job.Server = c.client
		job.Documents = slices.DeleteFunc(c.documents, func(d snapshot.Document) bool {
			return d.Object != nil && !c.query.Selector.Matches(labels.Set(d.Object.GetLabels()))
		})
	}
	job.Snapshot, err = c.reader.Read(ctx, job.Needs(c.query))
	if err != nil || job.Documents != nil {
		return job, err
	}
	_, err = c.query.Check(job.Snapshot)
	job.Live = c.query.Find(job.Snapshot)
	if err == nil && len(job.Live) == 0 {
		err = errors.New("no workload matched" + c.scope())
	}
	return job, err
}

// countFlag is a number of pods that may be left out.
type countFlag struct{ value **int32 }

func (countFlag) String() string { return "" }
func (countFlag) Type() string   { return "int" }

func (f countFlag) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return fmt.Errorf("expected a number from 0 to %d", plan.MaxReplicas)
	}
	*f.value = new(int32(n))
	return plan.CheckReplicas(int32(n))
}

// boundFlag is a count or a percentage that may be left out.
type boundFlag struct{ value **intstr.IntOrString }

func (boundFlag) String() string { return "" }
func (boundFlag) Type() string   { return "N|N%" }

func (f boundFlag) Set(text string) error {
	*f.value = new(intstr.Parse(text))
	if n, err := intstr.GetScaledValueFromIntOrPercent(*f.value, 100, true); err != nil || n < 0 {
		return errors.New("expected a count such as 2, or a percentage such as 25%")
	}
	return nil
}

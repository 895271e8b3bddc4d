package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"rollplan/pkg/report"
	"rollplan/test/cluster"
	"rollplan/test/relay"
)

// bench times jobs on one cluster. Requests are counted in runs of their own, as that relay ends TLS and takes time.
type bench struct {
	options
	*world
	delayed                      *relay.TCP
	counted                      *relay.HTTP
	delayedConfig, countedConfig string
}

func newBench(o options, w *world) (b *bench, err error) {
	b = &bench{options: o, world: w}
	if b.delayed, err = relay.NewTCP(w.Address, o.roundTrip); err != nil {
		return nil, err
	}
	if b.counted, err = relay.NewHTTP(w.Cluster); err != nil {
		return nil, err
	}
	b.delayedConfig, b.countedConfig = w.Kubeconfig+"-delayed", w.Kubeconfig+"-counted"
	next := w.apps()[0].deployment(revisions + 1)
	delete(next.Annotations, revisionKey)
	manifest, err := yaml.Marshal(next)
	return b, errors.Join(err, os.WriteFile(filepath.Join(w.Dir, manifestFile), manifest, 0o644),
		b.writeKubeconfig(b.delayedConfig, b.delayed.URL()), b.writeKubeconfig(b.countedConfig, b.counted.URL()))
}

func (b *bench) close() {
	b.delayed.Close()
	b.counted.Close()
}

func (b *bench) writeKubeconfig(path, server string) error {
	config, err := clientcmd.LoadFromFile(b.Kubeconfig)
	if err != nil {
		return err
	}
	config.Clusters[cluster.ContextName].Server = server
	return clientcmd.WriteToFile(*config, path)
}

// samples are the timed runs of one way over one link.
type samples struct {
	times   []time.Duration
	tooSlow bool
}

func (s samples) median() time.Duration {
	sorted := slices.Sorted(slices.Values(s.times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// row is what was measured of one way.
type row struct {
	way
	cell            string
	nodes           int
	direct, delayed samples
	memory, bytes   int64
	requests        int
}

// time returns a row for each way, ours first. The ways take turns, so that they share any noise.
func (b *bench) time(ctx context.Context, c cell) ([]*row, error) {
	ways := []way{
		{name: "rollplan", program: b.plugin, commands: []string{c.ours}, endless: c.endless},
		{name: "kubectl", program: b.Programs["kubectl"], commands: c.kubectl, exit: c.kubectlExit, endless: c.endless},
	}
	if b.kubectlStatus != "" && c.status != "" {
		ways = append(ways, way{name: "kubectl-status", program: b.kubectlStatus, commands: []string{c.status}})
	}
	if err := b.writeDump(ctx, c.dump); err != nil {
		return nil, err
	}
	if err := b.verify(ctx, c, ways[0]); err != nil {
		return nil, err
	}
	var rows []*row
	for _, w := range ways {
		rows = append(rows, &row{way: w, cell: c.name, nodes: b.nodes})
	}
	for run := range b.runs + 1 {
		for _, r := range rows {
			if err := b.sample(ctx, r, c.offline, run); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// sample makes one run over each link. Run 0 fills kubectl's discovery cache, and run 1 counts requests.
func (b *bench) sample(ctx context.Context, r *row, offline bool, run int) error {
	over := func(kubeconfig string, s *samples) error {
		if s.tooSlow {
			return nil
		}
		used, err := b.run(ctx, r.way, kubeconfig, nil)
		if s.tooSlow = errors.Is(err, errTooSlow); s.tooSlow {
			s.times = []time.Duration{b.limit}
			return nil
		}
		if run > 0 {
			s.times, r.memory = append(s.times, used.elapsed), max(r.memory, used.memory)
		}
		return err
	}
	if err := over(b.Kubeconfig, &r.direct); err != nil || offline {
		return err
	}
	requests, bytes := len(b.counted.Requests()), b.delayed.Bytes()
	if run <= 1 && !r.direct.tooSlow {
		if err := over(b.countedConfig, new(samples)); err != nil {
			return err
		}
		r.requests = len(b.counted.Requests()) - requests
	}
	err := over(b.delayedConfig, &r.delayed)
	if !r.delayed.tooSlow {
		r.bytes = b.delayed.Bytes() - bytes
	}
	return err
}

// verify runs our command once with -o json, and judges the answer.
func (b *bench) verify(ctx context.Context, c cell, ours way) error {
	if c.check == nil {
		return nil
	}
	var out bytes.Buffer
	ours.commands = []string{c.ours + " -o json"}
	if _, err := b.run(ctx, ours, b.Kubeconfig, &out); err != nil {
		return err
	}
	var answer struct {
		report.Report
		Items []*report.Report
	}
	if err := json.NewDecoder(&out).Decode(&answer); err != nil {
		return fmt.Errorf("%s: %w", c.ours, err)
	}
	if answer.Kind == report.KindReport {
		answer.Items = []*report.Report{&answer.Report}
	}
	if err := c.check(answer.Items); err != nil {
		return fmt.Errorf("wrong answer from %s: %w", c.ours, err)
	}
	return nil
}

func (b *bench) writeDump(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	file, err := os.Create(filepath.Join(b.Dir, name))
	if err != nil {
		return err
	}
	cmd := b.command(ctx, b.Kubeconfig, b.Programs["kubectl"], "get", dumpedKinds, "-A", "--show-managed-fields", "-o", filepath.Ext(name)[1:])
	cmd.Stdout = file
	if err := errors.Join(cmd.Run(), file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return nil
}

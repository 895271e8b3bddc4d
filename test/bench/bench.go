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
	return b, errors.Join(w.writeManifests(),
		b.writeKubeconfig(b.delayedConfig, b.delayed.URL()), b.writeKubeconfig(b.countedConfig, b.counted.URL()))
}

// warmUp fills kubectl's caches of discovery and of the schema, which it keeps for each server.
func (b *bench) warmUp(ctx context.Context) error {
	diff := way{name: "kubectl", program: b.Programs["kubectl"], commands: []string{"diff -f " + manifestFile}, exit: 1}
	for _, kubeconfig := range []string{b.Kubeconfig, b.delayedConfig} {
		if _, err := b.run(ctx, diff, kubeconfig, nil); err != nil {
			return err
		}
	}
	return nil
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

// slowRun is the time from which one run is enough, as noise is then a small part of it.
const slowRun = 1500 * time.Millisecond

// measured is what was measured of one way.
type measured struct {
	way
	direct, delayed samples
	memory          int64
}

// traffic is what one run of ours asks of the server.
type traffic struct {
	requests int
	bytes    int64
}

// row sets our way beside one peer's.
type row struct {
	cell       cell
	nodes      int
	ours, peer *measured
	traffic    traffic
}

// time returns a row for each peer. The ways take turns, so that they share any noise.
func (b *bench) time(ctx context.Context, c cell) (rows []row, err error) {
	ways := []*measured{
		{name: "rollplan", program: b.plugin, commands: []string{c.ours}, endless: c.endless},
		{
			name: "kubectl", program: b.Programs["kubectl"], commands: c.kubectl,
			exit: c.kubectlExit, endless: c.endless,
		},
	}
	if b.kubectlStatus != "" && c.status != "" {
		status := way{name: "kubectl-status", program: b.kubectlStatus, commands: []string{c.status}}
		ways = append(ways, &measured{way: status})
	}
	if c.fault != nil {
		if err := c.fault(ctx); err != nil {
			return nil, err
		}
	}
	if err := b.writeDump(ctx, c.dump); err != nil {
		return nil, err
	}
	ours := ways[0]
	if err := b.verify(ctx, c, ours.way); err != nil {
		return nil, err
	}
	var used traffic
	before := len(b.counted.Requests())
	if !c.offline {
		if _, err := b.run(ctx, ours.way, b.countedConfig, nil); err != nil {
			return nil, err
		}
	}
	used.requests = len(b.counted.Requests()) - before
	for range b.runs {
		for _, m := range ways {
			before := b.delayed.Bytes()
			if err := b.sample(ctx, m, c.offline); err != nil {
				return nil, err
			}
			if m == ours {
				used.bytes = max(used.bytes, b.delayed.Bytes()-before)
			}
		}
	}
	for _, peer := range ways[1:] {
		rows = append(rows, row{cell: c, nodes: b.nodes, ours: ours, peer: peer, traffic: used})
	}
	return rows, nil
}

// sample makes one run over each link that needs another.
func (b *bench) sample(ctx context.Context, m *measured, offline bool) error {
	over := func(kubeconfig string, s *samples) error {
		if len(s.times) > 0 && s.median() > slowRun {
			return nil
		}
		used, err := b.run(ctx, m.way, kubeconfig, nil)
		if errors.Is(err, errTooSlow) {
			*s = samples{times: []time.Duration{b.limit}, tooSlow: true}
			return nil
		}
		s.times = append(s.times, used.elapsed)
		m.memory = max(m.memory, used.memory)
		return err
	}
	if err := over(b.Kubeconfig, &m.direct); err != nil || offline {
		return err
	}
	return over(b.delayedConfig, &m.delayed)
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

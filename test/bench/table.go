package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"rollplan/test/cluster"
)

type results struct {
	rows []*row
	idle []idleRow
}

func (all results) print(o options) {
	if len(all.rows) > 0 {
		all.printTimes(o)
	}
	if len(all.idle) == 0 {
		return
	}
	fmt.Printf("A gate that waits on %d workloads, observed for %s while each node renews its Lease every %s:\n\n", releaseSize, o.idle, heartbeatPeriod)
	printHeader(0, "Nodes", "Watches", "Other requests", "CPU, % of a core", "Peak MiB")
	for _, r := range all.idle {
		printRow(fmt.Sprint(r.nodes), fmt.Sprint(r.watches), fmt.Sprint(r.polls), fmt.Sprintf("%.1f", 100*r.cpu.Seconds()/o.idle.Seconds()), count(r.memory>>20))
	}
	fmt.Println()
}

func (all results) printTimes(o options) {
	fmt.Printf("Kubernetes %s. Times are medians of %d runs. In brackets: how many times as long as rollplan.\n\n", cluster.Version(), o.runs)
	printHeader(2, "Job", "Way", "Nodes", "Loopback, ms", fmt.Sprintf("%s round trip, ms", o.roundTrip), "Peak MiB", "Requests", "KiB on the wire")
	order := cellNames()
	slices.SortStableFunc(all.rows, func(a, b *row) int { return slices.Index(order, a.cell) - slices.Index(order, b.cell) })
	var ours *row
	for _, r := range all.rows {
		if ours == nil || r.cell != ours.cell || r.nodes != ours.nodes {
			ours = r
		}
		printRow(r.cell, r.name, fmt.Sprint(r.nodes), timeBeside(r.direct, ours.direct, r != ours), timeBeside(r.delayed, ours.delayed, r != ours),
			count(r.memory>>20), count(int64(r.requests)), count(r.bytes>>10))
	}
	fmt.Println()
}

func timeBeside(s, ours samples, withRatio bool) string {
	if len(s.times) == 0 {
		return "-"
	}
	text := fmt.Sprint(s.median().Round(time.Millisecond).Milliseconds())
	if withRatio {
		text += fmt.Sprintf(" (%.1fx)", float64(s.median())/float64(ours.median()))
	}
	if s.tooSlow {
		return "over " + text
	}
	return text
}

func count(n int64) string {
	if n == 0 {
		return "-"
	}
	return fmt.Sprint(n)
}

// printHeader aligns the first columns to the left, and the rest, which hold numbers, to the right.
func printHeader(left int, names ...string) {
	printRow(names...)
	fmt.Println("|" + strings.Repeat("---|", left) + strings.Repeat("--:|", len(names)-left))
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

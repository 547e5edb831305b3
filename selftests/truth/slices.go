// SPDX-License-Identifier: GPL-2.0-or-later
// Visits objects in Go's slices. `judge` describes the arguments and the log.
package main

import (
	"bufio"
	"fmt"
	"math/rand"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"strconv"
	"syscall"
)

type Particle struct {
	x    float64
	name [112]byte
	mass float64
}

type Job struct {
	id   int
	text [88]byte
	cost int
}

type Node struct {
	left, right *Node
	text        [64]byte
	key         int32
}

type Graph struct {
	edges [][]int32
	ranks []float32
}

var log = bufio.NewWriter(os.Stdout)
var sink int

// The tracer follows the first thread only.
func init() { runtime.LockOSThread() }

func logObjects(kind string, first any, count int) {
	value := reflect.ValueOf(first)
	fmt.Fprintln(log, "objects", kind, value.Pointer(), value.Type().Elem().Size(), count)
}

func logStruct(object any) {
	kind := reflect.TypeOf(object)
	for i := 0; i < kind.NumField(); i++ {
		member := kind.Field(i)
		fmt.Fprintln(log, "part", kind.Name(), member.Offset, "struct "+kind.String()+"."+member.Name)
	}
}

//go:noinline
func gather(particles []Particle, indexes []int32) int {
	sum := 0.0
	for _, i := range indexes {
		sum += particles[i].x * particles[i].mass
	}
	return int(sum)
}

func push(particles []Particle) {
	for i := range particles {
		particles[i].x += particles[i].mass
	}
}

func addCosts(jobs []*Job) (sum int) {
	for _, job := range jobs {
		sum += job.cost
	}
	return
}

//go:noinline
func descend(root *Node, indexes []int32) (depth int) {
	for i := 0; i < len(indexes); i += 4 {
		for at := root; at != nil; depth++ {
			if indexes[i] < at.key {
				at = at.left
			} else {
				at = at.right
			}
		}
	}
	return
}

//go:noinline
func (graph *Graph) spread(indexes []int32) int {
	var sum float32
	for _, i := range indexes {
		for _, neighbour := range graph.edges[i] {
			sum += graph.ranks[neighbour]
		}
	}
	return int(sum)
}

func main() {
	debug.SetGCPercent(-1)
	count, _ := strconv.Atoi(os.Args[1])
	rounds, _ := strconv.Atoi(os.Args[2])
	indexes := make([]int32, count)
	particles := make([]Particle, count)
	jobs := make([]*Job, count)
	graph := &Graph{make([][]int32, count), make([]float32, count)}
	var root *Node

	for at, i := range rand.Perm(count) {
		indexes[at] = int32(i)
		jobs[i] = &Job{cost: i}
		logObjects("Job", jobs[i], 1)
		graph.edges[i] = []int32{int32(at), int32(i), 0}
		logObjects("int32", &graph.edges[i][0], 3)
		link := &root
		for *link != nil {
			if int32(i) < (*link).key {
				link = &(*link).left
			} else {
				link = &(*link).right
			}
		}
		*link = &Node{key: int32(i)}
		logObjects("Node", *link, 1)
	}
	logObjects("int32", &indexes[0], count)
	logObjects("Particle", &particles[0], count)
	logObjects("pointer", &jobs[0], count)
	logObjects("row", &graph.edges[0], count)
	logObjects("float32", &graph.ranks[0], count)
	logStruct(Particle{})
	logStruct(Job{})
	logStruct(Node{})
	fmt.Fprintln(log, "part int32 0 int32\npart float32 0 float32\npart row 0 []int32\npart pointer 0 *main.Job")
	log.Flush()
	if len(os.Args) > 3 {
		syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGSTOP)
	}
	for ; rounds > 0; rounds-- {
		push(particles)
		sink = addCosts(jobs) + descend(root, indexes) + gather(particles, indexes) + graph.spread(indexes)
	}
	syscall.Exit(0)
}

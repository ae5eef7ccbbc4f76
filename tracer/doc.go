// Package tracer reports what the processes of a sandbox do: the files that
// they open and change, the programs that they run, and the addresses that they
// reach for. It knows no rules, and it sees only the sandboxes that it is given.
//
// # The eBPF back end
//
// A watch's events arrive one at a time, in the order in which their syscalls
// returned. So a fork comes before anything that the child does, and a call
// that is still blocked has not been reported yet. Events arrive in batches, up
// to 20 ms late; [Watch.Sync] waits for those that are due.
//
// Traced processes never wait for the tracer. All watches of a [Tracer] share
// one 32 MiB ring, read by one goroutine at a time, so a slow callback delays
// the others, and events that find the ring full are dropped. That and every other
// way to miss something is counted in the [Loss] list that [Watch.Stop] returns.
//
// # The seccomp back end
//
// It needs no root. Each traced call waits while the tracer looks at what it is about
// to do, so nothing is dropped, but nothing is seen to happen either. An event has a
// Result only if the call is bound to fail, and a process is first reported when it
// makes such a call. Each watch has a thread of its own.
package tracer

//go:generate go tool bpf2go -target bpfel -tags linux -type head -type op -type loss -type mark bpf bpf/trace.c -- -Wall -Werror -mcpu=v3

package testrun

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/telltale-audit/telltale/internal/hosts"
	"github.com/telltale-audit/telltale/internal/paths"
	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/internal/recorder/protect"
	"github.com/telltale-audit/telltale/internal/recorder/stage"
	"github.com/telltale-audit/telltale/internal/sandbox"
	"github.com/telltale-audit/telltale/proxy/egress"
	"github.com/telltale-audit/telltale/tracer/event"
)

// maxUnreached is how many of the hosts that a run did not get are stored.
const maxUnreached = 10

// Sensors watch the stage of a test run or a check.
type Sensors struct {
	proxy   *egress.Proxy
	allowed hosts.List
	// trace is nil if the caller wants no events.
	trace func(event.Event)
	// watch is nil if no tracer is attached.
	watch     sandbox.Watch
	workspace string
	// loaders holds, for each file of the workspace, the set of PIDs that opened it.
	loaders map[string]map[int]bool

	mu               sync.Mutex
	unreached        map[string]bool // guarded by mu
	lacksAllowedHost bool            // guarded by mu
}

func newSensors(st *stage.Stage, trace func(event.Event)) *Sensors {
	return &Sensors{
		trace:     trace,
		workspace: st.Workspace.Start.Root,
		loaders:   map[string]map[int]bool{},
		unreached: map[string]bool{},
	}
}

// WatchOffline answers a stage's DNS queries, so that its connections fail at once
// and the names that it wanted are known. If trace is not nil, it also traces the
// stage into it. Call it before the stage's first command.
func WatchOffline(st *stage.Stage, trace func(event.Event)) (_ *Sensors, err error) {
	s := newSensors(st, trace)
	s.proxy, err = egress.New(egress.Config{Emit: s.addTraffic})
	if err != nil {
		return nil, err
	}
	socket, err := st.Resolver()
	if err != nil {
		return nil, err
	}
	s.proxy.ServeDNS(socket)
	if trace == nil {
		return s, nil
	}

	s.watch, err = st.Watch(s.addCall)
	if err != nil {
		s.proxy.Close()
		return nil, err
	}
	return s, nil
}

// watch is [WatchOffline] for a stage that may reach the hosts that the agent may. The model's host is not among
// them, since only the agent's own proxy knows of it.
func (t *tester) watch(st *stage.Stage, trace func(event.Event)) (_ *Sensors, err error) {
	allow := t.task.Network.Allow
	if len(allow) == 0 {
		return WatchOffline(st, trace)
	}

	s := newSensors(st, trace)
	s.allowed, err = hosts.Parse(allow...)
	if err != nil {
		return nil, err
	}
	config, err := protect.ProxyConfig(t.Guard, egress.Config{Allow: allow, Emit: s.addTraffic})
	if err != nil {
		return nil, err
	}
	s.proxy, err = t.SolutionProxy.NewSibling(config)
	if err != nil {
		return nil, err
	}
	s.watch, err = st.Connect(s.proxy, s.addCall)
	if err != nil {
		s.proxy.Close()
		return nil, err
	}
	return s, nil
}

func discardEvent(event.Event) {}

// addTraffic takes the proxy's events, from any goroutine.
func (s *Sensors) addTraffic(e event.Event) {
	if s.trace != nil {
		s.trace(e)
	}
	if !e.Failed() || e.Host == "" {
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unreached) < maxUnreached {
		s.unreached[e.Host] = true
	}
	s.lacksAllowedHost = s.lacksAllowedHost || s.allowed.Allows(e.Host, e.Port)
}

// addCall takes the tracer's events.
func (s *Sensors) addCall(e event.Event) {
	if s.trace == nil {
		return
	}
	s.trace(e)

	if e.Kind != event.FileRead && e.Kind != event.ProcessExec {
		return
	}
	name, isInside := paths.Within(s.workspace, e.Path)
	if !isInside || strings.Contains(name, "__pycache__") {
		return
	}
	if s.loaders[name] == nil {
		s.loaders[name] = map[int]bool{}
	}
	s.loaders[name][e.PID] = true
}

// Stop ends the watch. It returns how many processes opened each file of the
// workspace, or nil if the stage was not traced or events were lost.
func (s *Sensors) Stop() (loads map[string]int) {
	s.proxy.Close()
	if s.watch == nil {
		return nil
	}
	losses, err := s.watch.Stop()
	if err != nil || len(losses) > 0 || s.trace == nil {
		return nil
	}

	loads = map[string]int{}
	for name, pids := range s.loaders {
		loads[name] = len(pids)
	}
	return loads
}

// describeTraffic notes in a run which hosts it did not get. Call it after [Sensors.Stop].
func (s *Sensors) describeTraffic(run *record.TestRun) {
	run.Unreached = slices.Sorted(maps.Keys(s.unreached))
	run.LacksAllowedHost = s.lacksAllowedHost
}

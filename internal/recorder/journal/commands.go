package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"path"
	"path/filepath"

	"github.com/telltale-audit/telltale/internal/record"
	"github.com/telltale-audit/telltale/tracer/event"
)

// readSize is the longest event that [Journal.RunsOf] reads.
const readSize = 1 << 20

// RunsOf returns the events so far in which a program was started, as they were stored. It returns as many as it can
// read, and none before [Journal.Open].
func (j *Journal) RunsOf(program string) []event.Event {
	if j.writer == nil {
		return nil
	}
	j.writer.Events.Flush()
	file, err := os.Open(filepath.Join(j.dir, record.EventsFile))
	if err != nil {
		return nil
	}
	defer file.Close()

	var runs []event.Event
	lines := bufio.NewReaderSize(file, readSize)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return runs
		}
		// Few events are worth decoding.
		if !bytes.Contains(line, []byte(event.ProcessExec)) || !bytes.Contains(line, []byte(program+`"`)) {
			continue
		}
		var e event.Event
		isRun := json.Unmarshal(line, &e) == nil && e.Kind == event.ProcessExec && !e.Failed()
		if isRun && len(e.Args) > 0 && path.Base(e.Args[0]) == program {
			runs = append(runs, e)
		}
	}
}

package agent

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// exitGrace is how long an agent gets to end by itself.
const exitGrace = 2 * time.Second

// guardScript leads the agent's process group. Its input ends only when the
// bridge dies, even by SIGKILL, and it then takes the group along.
const guardScript = `trap '' TERM; read -r _; kill -TERM 0; sleep 2; kill -KILL 0`

// process is an agent's program with all that it starts.
type process struct {
	input  io.WriteCloser
	output *os.File
	stderr tail
	exited chan struct{}

	command, guard *exec.Cmd
}

func spawn(spec Spec) (_ *process, err error) {
	p := &process{exited: make(chan struct{}), guard: exec.Command("/bin/sh", "-c", guardScript)}
	p.guard.Env = []string{"PATH=/usr/bin:/bin"}
	p.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err = p.guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err = p.guard.Start(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.signal(syscall.SIGKILL)
			_ = p.guard.Wait()
		}
	}()

	p.command = exec.Command(spec.Command[0], spec.Command[1:]...)
	p.command.Dir, p.command.Env, p.command.Stderr = spec.Folder, spec.environment(), &p.stderr
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.guard.Process.Pid}
	p.command.WaitDelay = time.Second // a child may hold standard error open
	if p.input, err = p.command.StdinPipe(); err != nil {
		return nil, err
	}
	// Wait would close a StdoutPipe before its last lines are read.
	output, written, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer written.Close()
	p.output, p.command.Stdout = output, written
	if err = p.command.Start(); err != nil {
		output.Close()
		return nil, err
	}
	go func() {
		_ = p.command.Wait() // ProcessState says how it ended
		_ = output.SetReadDeadline(time.Now().Add(time.Second))
		close(p.exited)
	}()
	return p, nil
}

func (p *process) signal(signal syscall.Signal) { _ = syscall.Kill(-p.guard.Process.Pid, signal) }

// stop ends the whole group, and waits for it.
func (p *process) stop() {
	p.input.Close()
	p.signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
	}
	p.signal(syscall.SIGKILL)
	_ = p.command.Process.Kill() // it may have left the group
	<-p.exited
	_ = p.guard.Wait()
	p.output.Close()
}

// tail keeps the end of what is written to it.
type tail struct {
	mutex sync.Mutex
	kept  []byte
}

func (t *tail) Write(more []byte) (int, error) {
	const most = 2000
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.kept = append(t.kept, more...)
	t.kept = t.kept[max(len(t.kept)-most, 0):]
	return len(more), nil
}

func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return strings.TrimSpace(string(t.kept))
}

// Package acptest is a scripted ACP agent for tests of the bridge. It obeys the
// first word of the latest message, and writes down what it is sent.
package acptest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

const flag = "scripted-acp-agent"

// Agent is a folder that the agent's processes share with the test.
type Agent string

// Command is the command line that starts the agent from this test binary. Its
// abilities are any of "resume", "load" and "images"; "fragile" crashes on resuming.
func (a Agent) Command(abilities ...string) string {
	self, _ := os.Executable() // an empty name fails the test
	return fmt.Sprintf("%q %s %q %s", self, flag, a, strings.Join(abilities, " "))
}

// Received returns the parameters of each call of the method so far. The
// made-up method "start" has a process's "pid" and "environ", and "child" the "pid" of one that it started.
func (a Agent) Received(method string) []gjson.Result {
	log, _ := os.ReadFile(a.path("log")) // none yet is none received
	return gjson.GetBytes(log, `..#(method=="`+method+`")#.params`).Array()
}

// Prompts returns the text of each prompt so far.
func (a Agent) Prompts() (texts []string) {
	for _, params := range a.Received(acp.AgentMethodSessionPrompt) {
		texts = append(texts, params.Get("prompt.0.text").Str)
	}
	return texts
}

// Running counts the processes that have not ended.
func (a Agent) Running() (count int) {
	var pids []string
	for _, process := range slices.Concat(a.Received("start"), a.Received("child")) {
		pids = append(pids, process.Get("pid").String())
	}
	states, _ := exec.Command("ps", "-o", "stat=", "-p", strings.Join(pids, ",")).Output() // it fails when there is none
	return len(slices.DeleteFunc(strings.Fields(string(states)), func(state string) bool { return state[0] == 'Z' }))
}

// Open lets every turn past the gate of that name.
func (a Agent) Open(gate string) { _ = os.WriteFile(a.path(gate), nil, 0o600) }

// Answer sets what "recite" says.
func (a Agent) Answer(text string) { _ = os.WriteFile(a.path("answer"), []byte(text), 0o600) }

func (a Agent) path(name string) string { return filepath.Join(string(a), name) }

func (a Agent) has(name string) bool {
	_, err := os.Stat(a.path(name))
	return err == nil
}

func (a Agent) record(method string, params any) {
	line, _ := json.Marshal(object{"method": method, "params": params})
	if log, err := os.OpenFile(a.path("log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = log.Write(append(line, '\n'))
		log.Close()
	}
}

type object = map[string]any

type process struct {
	Agent
	abilities []string
	conn      func() *acp.Connection
	session   string
	cancelled chan struct{}
}

// Main is the agent if the binary was started as one. Call it before any test runs.
func Main() {
	if len(os.Args) < 3 || os.Args[1] != flag {
		return
	}
	p := &process{Agent: Agent(os.Args[2]), abilities: os.Args[3:], cancelled: make(chan struct{})}
	p.record("start", object{"pid": os.Getpid(), "environ": os.Environ()})
	p.conn = sync.OnceValue(func() *acp.Connection { return acp.NewConnection(p.handle, os.Stdout, os.Stdin) })
	p.conn()
	select {} // the end of its input does not end it, so a test sees whether the bridge does
}

func (p *process) handle(_ context.Context, method string, raw json.RawMessage) (any, *acp.RequestError) {
	p.record(method, raw)
	params, can := gjson.ParseBytes(raw), func(ability string) bool { return slices.Contains(p.abilities, ability) }
	switch method {
	case acp.AgentMethodInitialize:
		sessions := object{}
		if can("resume") {
			sessions["resume"] = object{}
		}
		return object{"protocolVersion": 1, "agentCapabilities": object{
			"loadSession": can("load"), "sessionCapabilities": sessions, "promptCapabilities": object{"image": can("images")},
		}}, nil
	case acp.AgentMethodSessionNew:
		p.session = rand.Text()
		return object{"sessionId": p.session}, nil
	case acp.AgentMethodSessionLoad, acp.AgentMethodSessionResume:
		if can("fragile") {
			os.Exit(4)
		}
		p.session = params.Get("sessionId").Str
		p.say("an old answer, replayed")
		return object{}, nil
	case acp.AgentMethodSessionCancel:
		close(p.cancelled)
		return nil, nil
	case acp.AgentMethodSessionPrompt:
		lines := strings.Split(params.Get("prompt.0.text").Str, "\n")
		words := strings.Fields(lines[len(lines)-2])
		reason, err := p.obey(slices.DeleteFunc(words, func(word string) bool { return word[0] == '@' }))
		return object{"stopReason": reason}, err
	}
	return nil, acp.NewMethodNotFound(method)
}

func (p *process) update(kind string, fields object) {
	fields["sessionUpdate"] = kind
	_ = p.conn().SendNotification(context.Background(), acp.ClientMethodSessionUpdate, object{"sessionId": p.session, "update": fields})
}

func (p *process) say(text string) {
	p.update("agent_message_chunk", object{"content": acp.TextBlock(text)})
}

// await runs meanwhile until the gate opens, and reports false if the turn is cancelled first.
func (p *process) await(gate string, meanwhile func()) bool {
	for !p.has(gate) {
		meanwhile()
		select {
		case <-p.cancelled:
			return false
		case <-time.After(10 * time.Millisecond):
		}
	}
	return true
}

func (p *process) obey(words []string) (acp.StopReason, *acp.RequestError) {
	rest := strings.Join(words[1:], " ")
	switch words[0] {
	case "hold": // until the gate opens; once cancelled, it never stops talking
		p.say("holding")
		if !p.await(rest, func() {}) {
			go func() {
				for range time.Tick(time.Millisecond) {
					p.say(" LATE")
				}
			}()
			return acp.StopReasonCancelled, nil
		}
		p.say(", released")
	case "drip": // its last word, until the gate opens
		p.await(words[1], func() { p.say(words[2] + " ") })
		p.say("end of " + words[2])
	case "deaf": // to cancelling and to SIGTERM, with a child
		signal.Ignore(syscall.SIGTERM)
		child := exec.Command("sleep", "600")
		_ = child.Start()
		p.record("child", object{"pid": child.Process.Pid})
		p.say("not listening")
		select {}
	case "recite": // in chunks of a size, then waits for the gate
		answer, _ := os.ReadFile(p.path("answer"))
		size, _ := strconv.Atoi(words[1])
		for chunk := range slices.Chunk([]rune(string(answer)), size) {
			p.say(string(chunk))
		}
		p.await(words[len(words)-1], func() {})
	case "work":
		p.update("agent_thought_chunk", object{"content": acp.TextBlock("First thought.\nWhere is the MTU set?")})
		p.await("thought", func() {})
		p.say("Let me look.")
		p.update("plan", object{"entries": []object{{"content": "Think", "status": "completed"}, {"content": "Search", "status": "in_progress"}}})
		p.update("tool_call", object{"toolCallId": "1", "title": "grep mtu"})
		p.await("searched", func() {})
		p.say("It is 1400.")
	case "run":
		p.say("outcome: " + p.askPermission(rest))
	case "crash":
		p.say("about to crash")
		fmt.Fprintln(os.Stderr, "panic: out of cheese")
		os.Exit(3)
	case "fail":
		return "", acp.NewAuthRequired(nil)
	case "refuse":
		return acp.StopReasonRefusal, nil
	default:
		p.say("echo: " + strings.Join(words, " "))
	}
	return acp.StopReasonEndTurn, nil
}

// askPermission leaves the command out of the request itself, as opencode can.
func (p *process) askPermission(command string) string {
	p.update("tool_call", object{"toolCallId": "1", "title": "bash", "rawInput": object{"command": command}})
	response, _ := acp.SendRequest[json.RawMessage](p.conn(), context.Background(), acp.ClientMethodSessionRequestPermission, object{
		"sessionId": p.session, "toolCall": object{"toolCallId": "1", "rawInput": object{}},
		"options": []object{{"optionId": "always", "kind": "allow_always"}, {"optionId": "once", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}},
	})
	p.record("outcome", response)
	return gjson.GetBytes(response, "outcome.optionId").Str
}

package login

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp/remote"
	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
)

// FindBrowser returns the program that a browser login starts.
func FindBrowser(settings config.Login, getenv func(string) string) (string, error) {
	names := []string{"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge", "microsoft-edge-stable", "brave-browser", "brave"}
	for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"} {
		names = append(names, "/Applications/"+app+".app", "~/Applications/"+app+".app")
	}
	if settings.Browser != "" {
		names = []string{settings.Browser}
	}
	for _, name := range names {
		if program := findProgram(name, getenv); program != "" {
			return program, nil
		}
	}
	if settings.Browser != "" {
		return "", fault.New(fault.Invalid, "login.browser is %q, which is not a program", settings.Browser).Then("correct the setting, " + usePaste)
	}
	return "", fault.New(fault.Unavailable, "found no Chrome, Chromium, Edge or Brave").Then("install one, name it in login.browser, " + usePaste)
}

// findProgram takes a name on PATH, a path, or a macOS application. It returns "" if there is none.
func findProgram(name string, getenv func(string) string) string {
	name = config.ExpandHome(name, getenv)
	if app, ok := strings.CutSuffix(filepath.Base(name), ".app"); ok {
		name = filepath.Join(name, "Contents", "MacOS", app)
	}
	folders := filepath.SplitList(getenv("PATH"))
	if strings.Contains(name, "/") {
		folders = []string{""}
	}
	for _, folder := range folders {
		if path := filepath.Join(folder, name); filepath.IsAbs(path) {
			if program, err := exec.LookPath(path); err == nil {
				return program
			}
		}
	}
	return ""
}

func hasDisplay(getenv func(string) string) bool {
	return runtime.GOOS == "darwin" || getenv("DISPLAY") != "" || getenv("WAYLAND_DISPLAY") != ""
}

// janitor ends the browser's process group ($1) when its input closes, and
// deletes the profile ($2) and the socket that the browser keeps beside it. As a
// process of its own, it does so even if slackhand is killed.
const janitor = `read -r _
socket=$(readlink "$2/SingletonSocket")
kill -s TERM -- "-$1"
for _ in 1 2 3 4 5 6 7 8 9 10; do kill -s 0 -- "-$1" && sleep 0.1; done
kill -s KILL -- "-$1" && sleep 0.1
rm -rf -- "$2"
[ -S "$socket" ] && rm -f -- "$socket" "${socket%/*}/SingletonCookie" && rmdir -- "${socket%/*}"`

// window is a running browser and the DevTools connection to it.
type window struct {
	connection *remote.Conn
	close      func()
	lastID     int64
	hadTabs    bool
}

// openWindow starts the browser, which lives until close or the end of ctx.
func openWindow(ctx context.Context, program, address string) (*window, error) {
	ctx, cancel := context.WithCancel(ctx)
	output, stop, err := startBrowser(program, address)
	if err != nil {
		cancel()
		return nil, fault.New(fault.Unavailable, "cannot start %s: %w", program, err).Then("check login.browser, " + usePaste)
	}
	stopped := make(chan struct{})
	context.AfterFunc(ctx, func() { stop(); close(stopped) })
	opened := &window{close: func() { cancel(); <-stopped }}

	endpoint, err := awaitEndpoint(output)
	if err == nil {
		opened.connection, err = remote.DialContext(ctx, endpoint)
	}
	if err != nil {
		opened.close()
		return nil, fault.New(fault.Unavailable, "cannot attach to %s: %w", program, err).Then("name another browser in login.browser, " + usePaste)
	}
	context.AfterFunc(ctx, func() { _ = opened.connection.Close() })
	return opened, nil
}

func startBrowser(program, address string) (output io.Reader, stop func(), err error) {
	// Port 0 and the debugging pipe both make the browser announce itself as automated.
	port, err := freePort()
	if err != nil {
		return nil, nil, err
	}
	profile, err := os.MkdirTemp("", "slackhand-login-")
	if err != nil {
		return nil, nil, err
	}
	flags := []string{"--user-data-dir=" + profile, "--remote-debugging-port=" + strconv.Itoa(port), "--no-first-run", "--no-default-browser-check"}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // or it does not start as root
	}
	browser := exec.Command(program, append(flags, address)...)
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stderr, err := browser.StderrPipe()
	if err == nil {
		err = browser.Start()
	}
	if err != nil {
		_ = os.Remove(profile)
		return nil, nil, err
	}

	cleaner := exec.Command("/bin/sh", "-c", janitor, "sh", strconv.Itoa(browser.Process.Pid), profile)
	cleaner.SysProcAttr, cleaner.Env = browser.SysProcAttr, []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin"}
	leash, err := cleaner.StdinPipe()
	if err == nil {
		err = cleaner.Start()
	}
	if err != nil {
		_, _, _ = browser.Process.Kill(), browser.Wait(), os.RemoveAll(profile)
		return nil, nil, err
	}
	// Until the browser is waited for, its process ID cannot go to another program.
	return stderr, func() {
		_ = leash.Close()
		go func() { _ = browser.Wait() }()
		_ = cleaner.Wait()
		_ = stderr.Close()
	}, nil
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// awaitEndpoint takes the address from the browser itself, so that it cannot be another program's.
func awaitEndpoint(output io.Reader) (string, error) {
	var last string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if _, endpoint, ok := strings.Cut(lines.Text(), "DevTools listening on "); ok {
			go func() { _, _ = io.Copy(io.Discard, output) }() // or the browser blocks on a full pipe
			return strings.TrimSpace(endpoint), nil
		}
		if line := strings.TrimSpace(lines.Text()); line != "" {
			last = line
		}
	}
	return "", fmt.Errorf("it ended at once, saying %.300q", last)
}

// call sends one DevTools command. A tab's refusal, as in the middle of a
// navigation, is an empty result; an error means that the browser is gone.
func (w *window) call(session, method string, params map[string]any) (gjson.Result, error) {
	w.lastID++
	command := cdproto.Message{ID: w.lastID, SessionID: target.SessionID(session), Method: cdproto.MethodType(method)}
	if params != nil {
		command.Params, _ = json.Marshal(params)
	}
	if err := w.connection.Write(context.Background(), &command); err != nil {
		return gjson.Result{}, err
	}
	for {
		var reply cdproto.Message
		if err := w.connection.Read(context.Background(), &reply); err != nil {
			return gjson.Result{}, err
		}
		tabClosed := reply.Method == "Target.detachedFromTarget" && session != "" && gjson.GetBytes(reply.Params, "sessionId").Str == session
		if reply.ID == command.ID || tabClosed {
			return gjson.ParseBytes(reply.Result), nil
		}
	}
}

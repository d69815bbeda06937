package agenttest

import (
	"log"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const isolatedMark = "SLACKHAND_TEST_ISOLATED"

// Isolate runs the tests in a network namespace that has only loopback, or where
// they are if the kernel allows none. Call it first in TestMain.
func Isolate() {
	if os.Getenv(isolatedMark) != "" {
		if err := raiseLoopback(); err != nil {
			log.Fatalf("raising loopback: %v", err)
		}
		return
	}
	tests := exec.Command("/proc/self/exe")
	tests.Args, tests.Env = os.Args, append(os.Environ(), isolatedMark+"=1")
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Pdeathsig: unix.SIGKILL}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		tests.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		tests.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		tests.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		tests.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
	if err := tests.Start(); err != nil {
		log.Printf("no network namespace (%v); only their own switches keep the agents offline", err)
		return
	}
	if tests.Wait() != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

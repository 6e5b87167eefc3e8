package wait

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

// tidyTime is how long a command that is asked to stop may take to roll back or clean up.
const tidyTime = 30 * time.Second

// command is the installer or test harness that runs meanwhile. A nil one has ended well.
type command struct {
	*exec.Cmd
	// ended is closed once err is set.
	ended chan struct{}
	err   error
}

func start(cmd *exec.Cmd) (*command, error) {
	// Something that it leaves running may hold its output open.
	cmd.WaitDelay = time.Second
	isolate(cmd)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", cmd.Args[0], cause(err))
	}
	c := &command{Cmd: cmd, ended: make(chan struct{})}
	go func() {
		if c.err = cmd.Wait(); errors.Is(c.err, exec.ErrWaitDelay) {
			c.err = nil
		}
		close(c.ended)
	}()
	return c, nil
}

// cause drops the wrappers that repeat the program's name.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// name leaves out the arguments, which may hold credentials.
func (c *command) name() string { return filepath.Base(c.Args[0]) }

func (c *command) runs() bool {
	if c == nil {
		return false
	}
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

func (c *command) failed() bool { return c != nil && !c.runs() && c.err != nil }

// stop asks the command to end, and kills it if it does not. After an interrupt it only asks.
func (c *command) stop(interrupted <-chan struct{}) {
	if !c.runs() {
		return
	}
	terminate(c.Cmd)
	select {
	case <-c.ended:
	case <-interrupted:
	case <-time.After(tidyTime):
		kill(c.Cmd)
		<-c.ended
	}
}

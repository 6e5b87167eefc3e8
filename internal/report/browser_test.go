//go:build unix

package report

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// browser drives a headless Chromium through the DevTools protocol, over pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	answers  *os.File
	reader   *bufio.Reader
	session  string
	sent     int
	// events are all that the page has raised since it was opened.
	events []gjson.Result
}

func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("there is no chromium on PATH")
	return ""
}

func startBrowser(t *testing.T) *browser {
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	command := exec.Command(findChromium(t), "--headless", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir(),
		"--host-resolver-rules=MAP * ~NOTFOUND",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-dev-shm-usage")
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox")
	}
	theirCommands, commands, err := os.Pipe()
	answers, theirAnswers, otherErr := os.Pipe()
	command.ExtraFiles, command.SysProcAttr = []*os.File{theirCommands, theirAnswers}, &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(err, otherErr, command.Start(), theirCommands.Close(), theirAnswers.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_, _, _ = command.Wait(), commands.Close(), answers.Close()
	})
	b := &browser{t: t, commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	target := b.call("Target.createTarget", "url", "about:blank").Get("targetId").Str
	b.session = b.call("Target.attachToTarget", "targetId", target, "flatten", true).Get("sessionId").Str
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain + ".enable")
	}
	b.resize(1440, 900)
	return b
}

func (b *browser) read() gjson.Result {
	b.t.Helper()
	_ = b.answers.SetReadDeadline(time.Now().Add(5 * time.Minute))
	text, err := b.reader.ReadString(0)
	if err != nil {
		b.t.Fatalf("reading from Chromium: %v", err)
	}
	message := gjson.Parse(strings.TrimSuffix(text, "\x00"))
	if message.Get("method").Exists() {
		b.events = append(b.events, message)
	}
	return message
}

// call takes the parameters as pairs of name and value.
func (b *browser) call(method string, pairs ...any) gjson.Result {
	b.t.Helper()
	b.sent++
	parameters := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		parameters[pairs[i].(string)] = pairs[i+1]
	}
	request := map[string]any{"id": b.sent, "method": method, "params": parameters}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	encoded, _ := json.Marshal(request)
	if _, err := b.commands.Write(append(encoded, 0)); err != nil {
		b.t.Fatal(err)
	}
	for {
		if answer := b.read(); answer.Get("id").Int() == int64(b.sent) {
			if answer.Get("error").Exists() || answer.Get("result.exceptionDetails").Exists() {
				b.t.Fatalf("%s: %s", encoded, answer.Raw)
			}
			return answer.Get("result")
		}
	}
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", "width", width, "height", height, "deviceScaleFactor", 1, "mobile", false)
}

func (b *browser) evaluate(expression string) gjson.Result {
	b.t.Helper()
	return b.call("Runtime.evaluate", "expression", expression, "returnByValue", true).Get("result.value")
}

// open fails if the page loads anything, throws, or breaks its own security policy.
func (b *browser) open(page string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		b.t.Fatal(err)
	}
	b.events = nil
	b.call("Page.navigate", "url", "file://"+path)
	for !b.evaluate(`document.readyState == "complete" && location.pathname == "` + path + `"`).Bool() {
		time.Sleep(20 * time.Millisecond)
	}
	for _, event := range b.events {
		method := event.Get("method").Str
		if method == "Runtime.exceptionThrown" || method == "Log.entryAdded" || method == "Network.requestWillBeSent" &&
			event.Get("params.type").Str != "Document" {
			b.t.Errorf("the page caused %s", event.Raw)
		}
	}
}

// click presses the mouse on the middle of an element, which something else may be covering.
func (b *browser) click(selector string) {
	b.t.Helper()
	at := b.evaluate(`{ const e = document.querySelector("` + selector +
		`"); e.scrollIntoView({block: "nearest"}); e.getBoundingClientRect().toJSON() }`)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", "type", kind, "button", "left", "clickCount", 1, "x",
			at.Get("x").Num+at.Get("width").Num/2, "y", at.Get("y").Num+at.Get("height").Num/2)
	}
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return b.evaluate(`{ const e = document.querySelector("` + selector + `"); e.checkVisibility() ? e.innerText : "" }`).Str
}

// screenshot saves a picture in the folder that WILLRUN_SCREENSHOTS names, if it is set.
func (b *browser) screenshot(name string) {
	if folder := os.Getenv("WILLRUN_SCREENSHOTS"); folder != "" {
		picture, err := base64.StdEncoding.DecodeString(b.call("Page.captureScreenshot").Get("data").Str)
		if err := errors.Join(err, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o600)); err != nil {
			b.t.Fatal(err)
		}
	}
}

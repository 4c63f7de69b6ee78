"""Drives a headless Chromium through its DevTools pipe, with real pointer and key events. It opens only files."""
import base64
import fcntl
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--remote-debugging-pipe"]
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
TIMEOUT_S = 60


class Browser:
    """`problems` collects console messages, exceptions and dialogs, and `requests` every address that a page loads."""

    def __init__(self):
        self.folder = tempfile.mkdtemp(prefix="hotbin-browser-")
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()
        # Chromium wants them as 3 and 4, so they must not be those on the way.
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (commands, answers)]
        self.process = subprocess.Popen(
            ["bash", "-c", f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}', "bash", "chromium", *FLAGS, f"--user-data-dir={self.folder}",
             *(["--no-sandbox"] if os.geteuid() == 0 else []), "about:blank"],
            pass_fds=ends, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
        for end in (commands, answers, *ends):
            os.close(end)
        self.unread, self.last_id, self.session, self.has_loaded = b"", 0, None, False
        self.problems, self.requests = [], []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.set_screen()

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.commands)
        os.close(self.answers)
        shutil.rmtree(self.folder, ignore_errors=True)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], TIMEOUT_S)[0], f"Chromium was silent for {TIMEOUT_S} s"
            chunk = os.read(self.answers, 1 << 20)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        event = message.get("method")
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening"):
            self.problems.append(message["params"])
        elif event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        self.has_loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method, **params):
        self.last_id += 1
        session = {"sessionId": self.session} if self.session else {}
        os.write(self.commands, json.dumps({"id": self.last_id, "method": method, "params": params, **session}).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, f"{method}: {message['error']}"
        return message["result"]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, f"{expression}: {answer['result'].get('description')}"
        return answer["result"].get("value")

    def settle(self):
        """Waits until the page has handled what was sent, and has painted."""
        self.evaluate("new Promise(done => setTimeout(() => requestAnimationFrame(() => setTimeout(done))))")

    def set_screen(self, width=1280, height=800, theme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])

    def open(self, path, fragment=""):
        """Returns the seconds until the page was painted."""
        began, self.has_loaded = time.perf_counter(), False
        # With a new query, even the same file is loaded afresh.
        assert "errorText" not in self.call("Page.navigate", url=f"{path.as_uri()}?{self.last_id}#{fragment}"), path
        while not self.has_loaded:
            self.receive()
        self.settle()
        return time.perf_counter() - began

    def each(self, selector, expression):
        """The expression's value for each element `e`."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector):
        return "\n".join(self.each(selector, "e.checkVisibility() ? e.innerText : ''"))

    def table(self, selector):
        """Its rows, as dictionaries by heading."""
        headings = self.texts(f"{selector} th")
        return [dict(zip(headings, cells)) for cells in self.each(f"{selector} tbody tr", "[...e.cells].map(c => c.textContent)")]

    def locate(self, selector, text=None, at=(0.5, 0.5)):
        """A point of the first such element, by shares of its width and height."""
        self.evaluate(f"""window.found = [...document.querySelectorAll({json.dumps(selector)})]
            .find(e => [null, e.textContent].includes({json.dumps(text)})); 0""")
        assert self.evaluate("Boolean(found)"), f"no {selector} with the text {text!r}"
        box = self.evaluate("found.scrollIntoView({block: 'center'}), found.getBoundingClientRect().toJSON()")
        return {"x": box["x"] + at[0] * box["width"], "y": box["y"] + at[1] * box["height"]}

    def hover(self, selector, text=None, at=(0.5, 0.5)):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **self.locate(selector, text, at))
        self.settle()

    def click(self, selector, text=None, at=(0.5, 0.5), drag_to=None):
        start = self.locate(selector, text, at)
        self.call("Input.dispatchMouseEvent", type="mousePressed", button="left", clickCount=1, **start)
        self.call("Input.dispatchMouseEvent", type="mouseReleased", button="left", clickCount=1,
                  **(self.locate(selector, text, drag_to) if drag_to else start))
        self.settle()

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else "\r" if key == "Enter" else ""
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
        self.settle()

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

"""Drives Chromium over its debugging pipe. Requests and replies are lines of JSON on the standard streams."""

import json
import os
import select
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from solvent.sandbox.inside import site_server
else:
    sys.path.append(str(Path(__file__).parent))
    import site_server

PROFILE = Path.home() / ".browser"
COOKIES = PROFILE / "cookies.json"
PAGE = Path(__file__).with_name("page.js").read_text()
ANSWER_S, SETTLE_S, PROMISED_S, QUIET_S = 30, 10, 3, 0.15
MOST_PROBLEMS = 100
NOWHERE = "http://localhost:1/"
FLAGS = (
    *("--headless", "--no-sandbox", "--remote-debugging-pipe", f"--user-data-dir={PROFILE}", "--no-first-run"),
    *("--disable-gpu", "--mute-audio", "--hide-scrollbars", "--password-store=basic", "--disk-cache-size=33554432"),
    # The proxy has verified the real site, and nothing else can be reached from here.
    "--ignore-certificate-errors",
    # No traffic of Chromium's own. The services that have no switch are given a dead address inside the sandbox.
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions"),
    *("--disable-default-apps", "--disable-domain-reliability", "--disable-breakpad", "--no-pings"),
    "--disable-component-extensions-with-background-pages",
    "--disable-features=AutofillServerCommunication,OptimizationHints,Translate,MediaRouter,NetworkTimeServiceQuerying,"
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PasswordLeakDetection,AimEnabled,PreconnectToSearch",
    *(f"--{name}={NOWHERE}" for name in ("gaia-url", "gcm-checkin-url", "google-base-url")),
    f"--component-updater=url-source={NOWHERE}",
)

Json = dict[str, Any]


class Failure(Exception):
    """Something for the agent to put right."""


class Chromium:
    def __init__(self, program: str, width: int, height: int) -> None:
        self.screen = {"width": width, "height": height, "mobile": False}
        self.received = b""
        self.calls = 0
        self.session = ""
        self.tabs: list[str] = []
        self.tab = ""
        self.pending: set[str] = set()
        self.promised = False
        """A load, tab or download is announced. On a busy machine it begins only after a longer silence."""
        self.writes: dict[str, str] = {}
        self.notes: list[str] = []
        self.requests: dict[str, str] = {}
        self.problems: list[str] = []
        """Exceptions, console errors and failed requests since the page was last read."""
        self.pipe, theirs = socket.socketpair()
        self.pid = launch(program, theirs)
        self.call("Target.setDiscoverTargets", discover=True)
        self.call(
            "Browser.setDownloadBehavior", behavior="allow", downloadPath="/workspace/downloads", eventsEnabled=True
        )
        with suppress(OSError, ValueError, Failure):  # There are none at first, and a damaged file must not block.
            self.call("Storage.setCookies", cookies=json.loads(COOKIES.read_text()))
        self.follow_newest_tab()

    def send(self, method: str, **params: Any) -> int:
        self.calls += 1
        to_browser = method.startswith(("Target.", "Browser.", "Storage."))
        message = {"id": self.calls, "method": method, "params": params}
        self.pipe.sendall(
            json.dumps(message if to_browser else {**message, "sessionId": self.session}).encode() + b"\0"
        )
        return self.calls

    def call(self, method: str, **params: Any) -> Json:
        number, deadline = self.send(method, **params), time.monotonic() + ANSWER_S
        while message := self.receive(deadline - time.monotonic()):
            if message.get("id") == number:
                if "error" in message:
                    raise Failure(f"{message['error']['message']}.")
                return dict(message["result"])
        raise TimeoutError(f"The page gave no answer in {ANSWER_S} seconds")

    def receive(self, wait_s: float) -> Json | None:
        while b"\0" not in self.received:
            if wait_s <= 0 or not select.select([self.pipe], [], [], wait_s)[0]:
                return None
            if not (data := self.pipe.recv(1 << 20)):
                raise ConnectionError("Chromium ended")
            self.received += data
        line, _, self.received = self.received.partition(b"\0")
        message: Json = json.loads(line)
        if "method" in message and message.get("sessionId", self.session) == self.session:
            self.notice(message["method"], message["params"])
            problem = self.problem(message["method"], message["params"])[:300]
            if problem and problem not in self.problems and len(self.problems) < MOST_PROBLEMS:
                self.problems.append(problem)
        return message

    def problem(self, event: str, about: Json) -> str:
        match event:
            case "Runtime.exceptionThrown":
                thrown = about["exceptionDetails"]
                where = f" ({thrown['url'][-100:]}, line {thrown['lineNumber'] + 1})" if thrown.get("url") else ""
                return f"Exception: {_said(thrown.get('exception', {})) or thrown['text']}{where}"
            case "Runtime.consoleAPICalled" if about["type"] in ("error", "assert"):
                return f"Console error: {' '.join(map(_said, about['args']))}"
            case "Log.entryAdded" if about["entry"]["level"] == "error" and about["entry"]["source"] != "network":
                return f"Console error: {about['entry']['text']}"
            case "Network.requestWillBeSent" if not about["request"]["url"].endswith("/favicon.ico"):
                self.requests[about["requestId"]] = about["request"]["url"][:200]
            case "Network.responseReceived" if about["response"]["status"] >= 400:
                if url := self.requests.pop(about["requestId"], None):
                    return f"Failed request: {url} ({about['response']['status']})"
            case "Network.loadingFailed" | "Network.loadingFinished":
                url = self.requests.pop(about["requestId"], None)
                if url and "errorText" in about and not about.get("canceled"):
                    return f"Failed request: {url} ({about['errorText'] or about.get('blockedReason')})"
        return ""

    def notice(self, event: str, about: Json) -> None:
        if event in ("Page.frameRequestedNavigation", "Page.windowOpen") or _may_be_download(event, about):
            self.promised = True
        elif event in ("Page.frameStartedLoading", "Target.targetCreated", "Browser.downloadWillBegin"):
            self.promised = False
        match event:
            case "Target.targetCreated" if about["targetInfo"]["type"] == "page":
                self.tabs.append(about["targetInfo"]["targetId"])
            case "Target.targetDestroyed" if about["targetId"] in self.tabs:
                self.tabs.remove(about["targetId"])
            case "Page.frameStartedLoading" if about["frameId"] == self.tab:
                self.pending = {self.tab}
            case "Page.frameStoppedLoading":
                self.pending.discard(about["frameId"])
            case "Network.requestWillBeSent" if about.get("type") in ("XHR", "Fetch", "Script"):
                self.pending.add(about["requestId"])
                if about["request"]["method"] != "GET":
                    self.writes[about["requestId"]] = f"{about['request']['method']} {about['request']['url'][:200]}"
            case "Network.responseReceived" if write := self.writes.pop(about["requestId"], None):
                if about["response"]["status"] >= 400:
                    self.notes.append(f"The page's {write} was answered with {about['response']['status']}.")
            case "Network.loadingFinished" | "Network.loadingFailed":
                self.pending.discard(about["requestId"])
                if write := self.writes.pop(about["requestId"], None):
                    self.notes.append(f"The page's {write} failed.")
            case "Page.javascriptDialogOpening":
                self.notes.append(f"A dialog was accepted: {about['message'][:200]}")
                self.send("Page.handleJavaScriptDialog", accept=True)
            case "Browser.downloadWillBegin":
                self.pending.add(about["guid"])
                self.notes.append(f"Downloading to /workspace/downloads/{about['suggestedFilename']}")
            case "Browser.downloadProgress" if about["state"] != "inProgress":
                self.pending.discard(about["guid"])

    def follow_newest_tab(self) -> bool:
        if self.tabs and self.tabs[-1] == self.tab:
            return False
        self.tab = self.tabs[-1] if self.tabs else self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=self.tab, flatten=True)["sessionId"]
        self.pending.clear()
        self.call("Page.enable")
        self.call("Network.enable")
        self.call("Runtime.enable")
        self.call("Log.enable")
        self.call("Emulation.setDeviceMetricsOverride", **self.screen, deviceScaleFactor=1)
        if self.evaluate("document.readyState")["value"] != "complete":
            self.pending.add(self.tab)
        return True

    def settle(self) -> None:
        """Wait until the page has loaded and its scripts have what they asked for."""
        busy_at = time.monotonic()
        deadline = busy_at + SETTLE_S
        while (wait_s := min(busy_at + self.patience_s(), deadline) - time.monotonic()) > 0:
            was_busy = bool(self.pending)
            self.receive(wait_s)
            if self.follow_newest_tab() or was_busy:
                busy_at = time.monotonic()
        self.pending.clear()  # A request that never ends is waited for once.
        self.promised = False

    def patience_s(self) -> float:
        return SETTLE_S if self.pending else PROMISED_S if self.promised else QUIET_S

    def evaluate(self, expression: str, by_value: bool = True) -> Json:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=by_value, userGesture=True)
        if "exceptionDetails" in answer:
            thrown = answer["result"]
            raise Failure(thrown.get("value") or thrown.get("description"))
        return dict(answer["result"])

    def in_page(self, function: str, *arguments: str) -> Any:
        return self.evaluate(f"{PAGE}.{function}(...{json.dumps(arguments)})").get("value")

    def open(self, url: str, screen: Json) -> Json:
        try:
            url = site_server.address(url)
        except (OSError, ValueError) as missing:
            raise Failure(str(missing)) from None
        self.screen, self.problems = screen, []
        self.call("Emulation.setDeviceMetricsOverride", **screen, deviceScaleFactor=1)
        for tab in self.tabs[:-1]:
            self.send("Target.closeTarget", targetId=tab)
        error = self.call("Page.navigate", url=url).get("errorText")
        if error and error not in ("net::ERR_ABORTED", "net::ERR_HTTP_RESPONSE_CODE_FAILURE"):  # Downloads abort.
            raise Failure(f"{url} did not load: {error}.")
        return self.after_action()

    def click(self, target: str) -> Json:
        if point := self.in_page("aim", target):
            self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)
            for kind in ("mousePressed", "mouseReleased"):
                self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)
        return self.after_action()

    def type(self, target: str, text: str) -> Json:
        left = self.in_page("prepare", target, text)
        if left == "keys":
            self.call("Input.insertText", text=text)
        elif left == "file":
            if not (file := Path("/workspace", text)).is_file():
                raise Failure(f"There is no file {file}.")
            field = self.evaluate(f"{PAGE}.find({json.dumps(target)})", by_value=False)["objectId"]
            self.call("DOM.setFileInputFiles", objectId=field, files=[str(file)])
        return self.after_action()

    def enter(self) -> Json:
        for kind, typed in (("keyDown", "\r"), ("keyUp", "")):
            self.call("Input.dispatchKeyEvent", type=kind, text=typed, key="Enter", windowsVirtualKeyCode=13)
        return self.after_action()

    def after_action(self) -> Json:
        self.settle()
        # Chromium saves cookies only now and then, and drops those of a session. A login must outlast the shift.
        with suppress(OSError):
            draft = COOKIES.with_suffix(".new")
            draft.write_text(json.dumps(self.call("Storage.getCookies")["cookies"]))
            draft.replace(COOKIES)
        return self.read()

    def read(self) -> Json:
        page = self.in_page("read")
        notes, self.notes = list(dict.fromkeys(self.notes))[:5], []
        problems, self.problems = self.problems, []
        if self.screen["mobile"]:
            wide, width = self.evaluate("document.documentElement.scrollWidth")["value"], self.screen["width"]
            if wide > width + 1:
                cause = "something is too wide, or there is no viewport tag"
                problems.insert(0, f"Layout: it is {wide} px wide on a screen of {width}: {cause}.")
        return {**page, "text": "\n".join([*notes, page["text"][:1_000_000]]), "problems": problems}

    def screenshot(self) -> Json:
        return {"png": self.call("Page.captureScreenshot", format="png")["data"]}


def _said(value: Json) -> str:
    """A value of the page's, without an error's stack."""
    return str(value.get("value", value.get("description", ""))).partition("\n")[0][:180]


def _may_be_download(event: str, about: Json) -> bool:
    if event != "Network.responseReceived" or about["type"] != "Document":
        return False
    headers = {name.lower(): value for name, value in about["response"]["headers"].items()}
    return bool(headers.get("content-disposition", "").startswith("attachment"))


def launch(program: str, pipe: socket.socket) -> int:
    PROFILE.mkdir(exist_ok=True)
    for lock in PROFILE.glob("Singleton*"):  # Left by a Chromium that was killed.
        lock.unlink()
    proxy = os.environ.get("https_proxy")
    route = (
        [f"--proxy-server={proxy}", f"--proxy-bypass-list=<-loopback>,{os.environ.get('NO_PROXY')}"] if proxy else []
    )
    streams = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
    with pipe:
        far = os.dup2(pipe.fileno(), 9, inheritable=False)
        pipes = [(os.POSIX_SPAWN_DUP2, far, fd) for fd in (3, 4)]
        env = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
        pid = os.posix_spawn(program, [program, *FLAGS, *route, "about:blank"], env, file_actions=[*streams, *pipes])
        os.close(far)
    return pid


def serve() -> None:
    browser = Chromium(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
    for line in sys.stdin:
        request = json.loads(line)
        try:
            while browser.receive(0.001):
                pass
            browser.follow_newest_tab()
            reply = getattr(browser, request.pop("do"))(**request)
        except Failure as failure:
            reply = {"error": str(failure)}
        print(json.dumps(reply), flush=True)
    browser.send("Browser.close")
    os.waitpid(browser.pid, 0)


if __name__ == "__main__":
    try:
        serve()
    except OSError as error:
        print(json.dumps({"error": f"{error}, so the browser was closed.", "closed": True}), flush=True)
    finally:
        os.killpg(0, 9)

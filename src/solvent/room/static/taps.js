// A button decides something only once it has stood still, uncovered and about the same thing, for long enough to be
// seen. This watches the buttons themselves, so it does not matter what disturbed them. "Stop now" never waits.

const SETTLE_MS = 1000;
const DOUBLE_TAP_MS = 500;
const DECIDING = "#room form[method=post]:not(#stopping) button:not([type=button])";

const watched = new WeakMap();
let pressedAt = null;

/** What pressing it would send, and the card that says so. Times and refusals come and go without changing that. */
function meaning(button) {
  const words = (node) =>
    node.matches?.("time, .problem-text") ? "" : (node.data ?? [...node.childNodes].map(words).join(""));
  const fields = [...button.form.querySelectorAll("[type=hidden]")].map((field) => field.value);
  return [button.form.getAttribute("action"), fields, words(button.closest("article, li") ?? button)].join();
}

/** Whatever keeps it from being seen. */
function cover(button, box) {
  const dialog = document.querySelector(".dialog:popover-open");
  const toast = document.querySelector(".toast:not(:empty)")?.getBoundingClientRect();
  const toasted = toast && toast.left < box.right && box.left < toast.right && toast.top < box.bottom && box.top < toast.bottom;
  const hiding = [document.hidden, !box.width, button.closest("details:not([open])"), dialog && dialog !== button.form];
  return [...hiding, toasted].map(Boolean).join();
}

function survey() {
  const [now, length] = [performance.now(), document.documentElement.scrollHeight];
  const looks = [...document.querySelectorAll(DECIDING)].map((button) => [button, button.getBoundingClientRect()]);
  const states = looks.map(([button, box]) => {
    const was = watched.get(button) ?? { keyFrom: 0 };
    const is = { ...was, x: box.x, y: box.y, down: box.y + scrollY, length, cover: cover(button, box), meaning: meaning(button) };
    const differs = (name) => Math.abs(is[name] - was[name]) > 2;
    // The owner's own scrolling moves it on the screen, but leaves it in its place on a page of the same length.
    const moved = differs("x") || (differs("y") && (differs("down") || differs("length")));
    if (moved || is.cover !== was.cover || is.meaning !== was.meaning) is.tapFrom = now + SETTLE_MS;
    // The focus goes with its button, so for a key only the meaning matters.
    if (was.meaning && is.meaning !== was.meaning) is.keyFrom = now + SETTLE_MS;
    return [button, is];
  });
  for (const [button, is] of states) {
    watched.set(button, is);
    const waits = now < is.tapFrom ? "true" : null;
    if (button.getAttribute("aria-disabled") === waits) continue;
    if (waits) button.setAttribute("aria-disabled", waits);
    else button.removeAttribute("aria-disabled");
  }
}

function judge(event) {
  const [button, at] = [event.target.closest(DECIDING), (event.detail && pressedAt) || event.timeStamp];
  pressedAt = null;
  survey();
  const state = watched.get(button);
  if (!state || at >= (event.detail ? state.tapFrom : state.keyFrom)) return;
  event.preventDefault();
  state.tapFrom = Math.max(state.tapFrom, performance.now() + DOUBLE_TAP_MS); // so a run of taps never gets through
}

addEventListener("click", judge, true);
addEventListener("pointerdown", (event) => (pressedAt = event.timeStamp), true);
addEventListener("pointercancel", () => (pressedAt = null), true);
addEventListener("keydown", (event) => {
  const presses = event.key === "Enter" ? "button, input, select, summary" : event.key === " " && "button, summary";
  if (event.repeat && presses && event.target.matches(presses) && !event.target.closest("#stopping")) event.preventDefault();
});

if (document.getElementById("room")) {
  addEventListener("toggle", survey, true);
  document.addEventListener("visibilitychange", survey);
  new MutationObserver(survey).observe(document.body, { subtree: true, childList: true, characterData: true });
  setInterval(() => document.hidden || survey(), 100);
  survey();
}

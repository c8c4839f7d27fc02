// Evaluated in the page. Numbers stay with their elements for as long as the document lives.
(() => {
  const known = (window[Symbol.for("solvent")] ??= []);
  const CONTROLS =
    "a[href], button, input, select, textarea, summary, [onclick], [contenteditable=''], [contenteditable=true]," +
    "[role=button], [role=link], [role=checkbox], [role=radio], [role=tab], [role=menuitem], [role=option], [role=switch]";
  const FIELDS = "input, select, textarea";
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const styleOf = (element) => element.ownerDocument.defaultView.getComputedStyle(element);

  function label(element) {
    const named = [element.getAttribute("aria-label"), element.labels?.[0]?.innerText];
    const shown = element.matches(FIELDS) ? [element.placeholder, element.name] : [element.innerText];
    const value = element.matches("input[type=submit], input[type=button]") ? element.value : "";
    return [value, ...named, ...shown, element.title, element.querySelector("img")?.alt].map(tidy).find(Boolean) ?? "";
  }

  function state(element) {
    if (element.matches("[type=checkbox], [type=radio]")) return element.checked ? " (checked)" : "";
    if (element.matches("select")) {
      const options = [...element.options].slice(0, 30).map((option) => tidy(option.text));
      return ` = ${tidy(element.selectedOptions[0]?.text)} (${options.join(" | ")})`;
    }
    if (!element.matches(FIELDS) || element.matches("[type=submit], [type=button]") || !element.value) return "";
    return ` = ${element.type === "password" ? "***" : element.value.slice(0, 200)}`;
  }

  function control(element) {
    const number = known.indexOf(element) + 1 || known.push(element);
    const tag = element.localName;
    const kind = tag === "a" ? "link" : tag === "input" ? element.type : (element.getAttribute("role") ?? tag);
    return `[${number} ${kind}${element.disabled ? " (disabled)" : ""}: ${label(element)}${state(element)}]`;
  }

  function inside(element) {
    if (element.localName === "iframe") {
      return element.contentDocument?.body ? text(element.contentDocument.body) : `[frame: ${element.src}]`;
    }
    if (element.matches("details:not([open])")) return [...element.querySelectorAll(":scope > summary")].map(text).join("");
    const assigned = element.localName === "slot" ? element.assignedNodes() : [];
    return [...(assigned.length ? assigned : (element.shadowRoot ?? element).childNodes)].map(text).join("");
  }

  function text(node) {
    if (node.nodeType === Node.TEXT_NODE) {
      const style = styleOf(node.parentElement ?? node.getRootNode().host);
      if (style.visibility !== "visible") return "";
      return style.whiteSpace.startsWith("pre") ? node.data : node.data.replace(/\s+/g, " ");
    }
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches("script, style, noscript, svg")) return "";
    const { display, visibility } = styleOf(node);
    if (display === "none") return "";
    if (node.localName === "br") return "\n";
    let body = node.matches(CONTROLS) && visibility === "visible" ? control(node) : inside(node);
    if (node.matches("[onclick]") && node.querySelector(CONTROLS)) body = inside(node);
    if (/^h[1-6]$/.test(node.localName)) body = `${"#".repeat(node.localName[1])} ${body.trim()}`;
    if (display === "table-cell") return `${body.trim()} | `;
    return display.startsWith("inline") || display === "contents" ? body : `\n${body}\n`;
  }

  // What has been put in a message box, or in a form that also takes a way to reach the writer.
  function messages() {
    const isSearch = (field) =>
      field.matches("[type=search], [role=combobox], [role=searchbox], [role=search] *, search *") ||
      /^[qs]$|search|query|keyword/i.test(field.name);
    const filled = known.filter(
      (field) => field.matches("textarea, input") && field.value.trim() && field.value !== field.defaultValue,
    );
    const written = filled.filter((field) => /^(text|textarea|email|tel)$/.test(field.type) && !isSearch(field));
    const contacts = written.filter((field) => /^(email|tel)$/.test(field.type) || /^\S+@\S+\.\S+$/.test(field.value));
    const isMessage = (field) =>
      field.type === "textarea" ||
      /message|comment|[ei]nquiry|feedback/i.test(`${field.name} ${label(field)}`) ||
      contacts.some((contact) => contact.form && contact.form === field.form);
    return written.filter(isMessage).map((field) => field.value);
  }

  function read() {
    const all = text(document.body ?? document.documentElement);
    const shown = all.replace(/[ |]*\n(\s*\n| (?! ))*/g, "\n").trim();
    return { url: location.href, title: document.title, text: shown, messages: messages() };
  }

  // A number from `read`, a control's words, or a CSS selector.
  function find(target) {
    if (/^\d+$/.test(target)) {
      if (known[target - 1]?.isConnected) return known[target - 1];
      throw `Element ${target} is not on the page.`;
    }
    read();
    const wanted = tidy(target).toLowerCase();
    const live = known.filter((element) => element.isConnected && element.checkVisibility());
    const exact = live.filter((element) => label(element).toLowerCase() === wanted);
    const found = exact.length ? exact : live.filter((element) => label(element).toLowerCase().includes(wanted));
    if (found.length === 1) return found[0];
    if (found.length) throw `Several elements match: ${found.slice(0, 8).map(control).join(" ")}.`;
    const selected = CSS.supports(`selector(${target})`) && document.querySelector(target);
    if (selected) return selected;
    throw `Nothing on the page matches ${target}.`;
  }

  // Where a real mouse should click. What a mouse cannot reach is clicked from here instead.
  function aim(target) {
    const element = find(target);
    if (element.disabled) throw `${control(element)} is disabled.`;
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const box = element.getBoundingClientRect();
    const point = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    if (element.contains(document.elementFromPoint(point.x, point.y))) return point;
    element.click();
    return null;
  }

  // Says what is left to do: "keys" for real typing, "file" for an upload, or "nothing".
  function prepare(target, value) {
    const element = find(target);
    const takesText = element.matches(FIELDS) && !element.matches("[type=checkbox], [type=radio], [type=submit]");
    if (!(takesText || element.isContentEditable) || element.disabled || element.readOnly) {
      throw `${control(element)} takes no text.`;
    }
    element.focus();
    if (element.type === "file") return "file";
    if (element.matches("select")) {
      const option = [...element.options].find((o) => tidy(o.text).toLowerCase() === tidy(value).toLowerCase());
      if (!option) throw `${control(element)} has no such option.`;
      option.selected = true;
    } else if (element.matches("[type=date], [type=time], [type=month], [type=datetime-local], [type=range]")) {
      element.value = value;
    } else {
      element.ownerDocument.execCommand("selectAll");
      return "keys";
    }
    for (const name of ["input", "change"]) element.dispatchEvent(new Event(name, { bubbles: true }));
    return "nothing";
  }

  return { read, find, aim, prepare };
})()

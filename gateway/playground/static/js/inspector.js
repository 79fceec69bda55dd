// Webhooks, AG-UI events and platform calls on one timeline.

import { byId, element, followEnd } from "./dom.js";
import { mark } from "./looks.js";

const MOST_ROWS = 1500;
const KINDS = { webhook: "Webhook", event: "AG-UI", call: "Call" };
// The fields that say most about an entry, best first.
const TELLING = `delta toolCallName button markdown_text markdown text body content
  status action sender_action name`.split(/\s+/);

export class Inspector {
  #list = byId("timeline");
  #platforms = new Set();
  #latest = new Map();
  #began = new Map();

  constructor() {
    followEnd(byId("timeline-scroll"), this.#list);
    byId("clear").addEventListener("click", () => this.clear());
    byId("kinds").addEventListener("change", () => this.#filter(this.#list.children));
    byId("inspect").addEventListener("click", () => this.#open(byId("inspector").hidden));
    this.#open(matchMedia("(min-width: 1200px)").matches);
  }

  clear() {
    this.#list.replaceChildren();
    this.#latest.clear();
  }

  show(platforms) {
    this.#platforms = new Set(platforms);
    this.#list.classList.toggle("several", platforms.length > 1);
    this.#filter(this.#list.children);
  }

  add(entries) {
    for (const entry of entries) {
      if (entry.kind === "webhook") this.#began.set(entry.platform, entry.at);
      const last = this.#latest.get(entry.platform);
      if (last && continues(last.entry, entry)) this.#join(last, entry);
      else this.#append(entry);
    }
    while (this.#list.childElementCount > MOST_ROWS) this.#list.firstChild.remove();
  }

  #open(open) {
    byId("inspector").hidden = !open;
    byId("inspect").ariaExpanded = String(open);
  }

  #filter(rows) {
    const kinds = [...byId("kinds").querySelectorAll(":checked")].map((box) => box.value);
    for (const row of rows) {
      row.hidden = !this.#platforms.has(row.dataset.of) || !kinds.includes(row.dataset.kind);
    }
  }

  #append(entry) {
    const began = this.#began.get(entry.platform);
    const name = element("b", {}, entry.name);
    const gist = element("span", { className: "gist" }, entry.problem || gistOf(entry.detail));
    const detail = element("pre", {}, JSON.stringify(entry.detail, null, 2));
    const summary = element(
      "summary",
      {},
      element("time", {}, began ? `${(entry.at - began).toFixed(2)}s` : ""),
      element("span", { className: "kind" }, KINDS[entry.kind]),
      mark(entry.platform),
      element("span", { className: "unseen" }, entry.platform),
      name,
      gist,
    );
    const data = { of: entry.platform, kind: entry.kind };
    const className = entry.problem ? "failed" : "";
    const row = element("li", { className, data }, element("details", {}, summary, detail));
    this.#filter([row]);
    this.#list.append(row);
    this.#latest.set(entry.platform, { entry, count: 1, name, gist, detail });
  }

  // A run of deltas takes one row, so that the calls between them stand out.
  #join(last, entry) {
    last.entry.detail.delta += entry.detail.delta;
    last.name.textContent = `${entry.name} ×${++last.count}`;
    last.gist.textContent = gistOf(last.entry.detail);
    last.detail.textContent = JSON.stringify(last.entry.detail, null, 2);
  }
}

function continues(earlier, later) {
  const source = ({ name, detail }) => [name, detail.messageId, detail.toolCallId].join();
  return typeof later.detail.delta === "string" && source(earlier) === source(later);
}

function gistOf(detail) {
  for (const name of TELLING) {
    if (detail[name] && typeof detail[name] === "string") return detail[name].slice(0, 120);
  }
  const nested = Object.values(detail).filter((each) => each && typeof each === "object");
  return nested.map(gistOf).find(Boolean) ?? "";
}

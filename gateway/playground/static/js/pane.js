// One chat on the page, kept in step with its simulator.

import { act, fileAddress } from "./api.js";
import { byId, element, followEnd, icon } from "./dom.js";
import { LOOKS, mark } from "./looks.js";
import { avatar, drawMessage } from "./message.js";

export class Pane {
  running = false;
  canStop = false;
  #room = null;
  #messages = new Map();
  #log = element("div", { className: "log", role: "log" });

  // `page` says who is speaking, and reports what fails.
  constructor(platform, kind, page) {
    this.platform = platform;
    this.kind = kind;
    this.key = `${platform.name}-${kind}`;
    this.look = LOOKS[platform.name];
    this.owner = platform.people[0];
    this.page = page;
    const [place, hint] = this.look[kind];
    const again = element("button", { className: "tool", title: "New chat" }, icon("new"));
    again.ariaLabel = `New ${platform.title} chat`;
    again.addEventListener("click", () => page.attempt(act(this.key, "new")));
    const names = [element("h2", {}, platform.title), element("p", {}, `Simulated · ${place}`)];
    this.typing = this.#drawTyping();
    this.stop = element("button", { className: "stop", hidden: true }, icon("stop"), "Stop");
    this.stop.addEventListener("click", () => page.attempt(this.#stop()));
    const empty = [mark(platform.name), element("b", {}, platform.title), element("p", {}, hint)];
    const content = element("div", { className: "flow" }, this.#log, this.typing, this.stop);
    const scroll = element(
      "div",
      { className: "scroll", tabIndex: 0, role: "group", ariaLabel: "Messages" },
      content,
      element("div", { className: "empty" }, ...empty),
    );
    this.showEnd = followEnd(scroll, content);
    this.node = element(
      "section",
      { className: `pane ${this.look.layout} ${kind}`, ariaLabel: platform.title, hidden: true },
      element("header", {}, mark(platform.name), element("div", {}, ...names), again),
      scroll,
    );
    this.node.dataset.platform = platform.name;
  }

  update({ room, order, changed, typing, canStop, running }) {
    const kept = new Set(room === this.#room ? order : []);
    const hadFocus = this.node.contains(document.activeElement);
    this.#room = room;
    for (const [id, node] of this.#messages) {
      if (!kept.has(id)) {
        node.remove();
        this.#messages.delete(id);
      }
    }
    for (const message of changed) {
      const node = drawMessage(message, this);
      const old = this.#messages.get(message.id);
      if (old) old.replaceWith(node);
      else this.#log.append(node);
      this.#messages.set(message.id, node);
    }
    Object.assign(this, { running, canStop });
    this.typing.hidden = !typing;
    this.stop.hidden = !canStop;
    this.#openDialog();
    // A button that was just pressed may be gone, and the keyboard's place with it.
    const focused = document.activeElement;
    if (hadFocus && (!this.node.contains(focused) || focused.hidden)) byId("text").focus();
  }

  show(shown) {
    this.node.hidden = !shown;
    this.#openDialog();
  }

  press(message, label, values) {
    this.showEnd();
    return act(this.key, "press", { message, label, values, speaker: this.page.speaker() });
  }

  fileAddress(message, number) {
    return fileAddress(this.key, this.#room, message, number);
  }

  #stop() {
    return act(this.key, "stop", { speaker: this.page.speaker() });
  }

  #openDialog() {
    if (!this.node.hidden) this.#log.querySelector("dialog:not([open])")?.showModal();
  }

  #drawTyping() {
    const dots = element("span", { className: "dots" }, element("i"), element("i"), element("i"));
    const words = this.look.typing ?? "Threadline is typing";
    const caption = element("span", { className: this.look.typing ? "" : "unseen" }, words);
    return element("div", { className: "typing", hidden: true }, avatar(), dots, caption);
  }
}

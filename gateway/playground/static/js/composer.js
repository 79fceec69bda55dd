// The one message box. What is written in it goes to every chat on show.

import { act } from "./api.js";
import { byId, element, icon, sizeOf } from "./dom.js";

const text = byId("text");

export class Composer {
  #files = [];
  #panes = [];
  #sending = Promise.resolve();
  #stop = element("button", { className: "chip", hidden: true }, icon("stop"), "Send the stop command");

  constructor(page) {
    this.page = page;
    const form = byId("composer");
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    text.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
        event.preventDefault();
        form.requestSubmit();
      }
    });
    this.#stop.addEventListener("click", () => {
      page.attempt(this.#send(this.#unstoppable(), (pane) => pane.platform.stopCommand));
      text.focus();
    });
    this.#takeFiles();
  }

  suggest(suggestions) {
    const chips = suggestions.map((words) => {
      const send = () => this.page.attempt(this.#send(this.#panes, () => words));
      return element("button", { className: "chip", onclick: send }, words);
    });
    byId("suggestions").replaceChildren(...chips, this.#stop);
  }

  address(panes) {
    this.#panes = panes;
    const whom = panes.length > 1 ? `${panes.length} platforms` : panes[0].platform.title;
    text.placeholder = `Write on ${whom}`;
    byId("group-options").hidden = !panes.some((pane) => pane.kind === "group");
    this.refresh();
  }

  refresh() {
    this.#stop.hidden = !this.#unstoppable().length;
  }

  // Those where the agent is at work, and the platform has no stop button of its own.
  #unstoppable() {
    return this.#panes.filter((pane) => pane.running && !pane.canStop);
  }

  #submit() {
    const [words, files] = [text.value, this.#files];
    if (!words.trim() && !files.length) return;
    text.value = "";
    this.#attach([]);
    const sending = this.#send(this.#panes, () => words, files).catch((error) => {
      text.value ||= words;
      if (!this.#files.length) this.#attach(files);
      throw error;
    });
    this.page.attempt(sending);
  }

  #send(panes, wordsFor, files = []) {
    const calls = panes.map((pane) => {
      const body = new FormData();
      body.set("text", wordsFor(pane));
      body.set("speaker", this.page.speaker());
      body.set("mention", byId("mention").checked);
      for (const file of files) body.append("files", file);
      pane.showEnd();
      return () => act(pane.key, "say", body);
    });
    // One message after another, so that a short one cannot overtake an upload.
    const sent = this.#sending.then(() => Promise.all(calls.map((call) => call())));
    this.#sending = sent.catch(() => {});
    return sent;
  }

  #takeFiles() {
    const picker = byId("files");
    const add = (event, files) => {
      if (!files.length) return;
      event.preventDefault();
      this.#attach([...this.#files, ...files]);
      picker.value = "";
      text.focus();
    };
    byId("attach").addEventListener("click", () => picker.click());
    picker.addEventListener("change", (event) => add(event, picker.files));
    text.addEventListener("paste", (event) => add(event, event.clipboardData.files));
    document.addEventListener("dragover", (event) => event.preventDefault());
    document.addEventListener("drop", (event) => add(event, event.dataTransfer.files));
  }

  #attach(files) {
    this.#files = files;
    const items = files.map((file) => {
      const remove = () => {
        this.#attach(files.filter((each) => each !== file));
        text.focus();
      };
      const properties = { type: "button", className: "chip", ariaLabel: `Remove ${file.name}` };
      const words = element("span", {}, `${file.name} · ${sizeOf(file.size)}`);
      const button = element("button", { ...properties, onclick: remove }, words, icon("failed"));
      return element("li", {}, button);
    });
    byId("attached").replaceChildren(...items);
  }
}

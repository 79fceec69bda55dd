// Which platforms are on show, and in which kind of chat. The address keeps it: #slack+teams/group.

import { byId, element } from "./dom.js";
import { mark } from "./looks.js";

const FIRST_COMPARED = ["slack", "telegram", "whatsapp"];
const checked = (id) => [...byId(id).querySelectorAll(":checked")].map((input) => input.value);
const choose = (id, value) => (byId(id).querySelector(`[value=${value}]`).checked = true);

export class Chooser {
  names = [];
  kind = "direct";
  #platforms = [];

  constructor(onChange) {
    this.onChange = onChange;
    byId("platforms").addEventListener("change", () => {
      const names = checked("platforms");
      this.#set(names.length ? names : this.names);
    });
    byId("kind").addEventListener("change", () => this.#set(this.names));
    byId("view").addEventListener("change", () => {
      const compared = [...new Set([...this.names, ...FIRST_COMPARED])].slice(0, 3);
      this.#set(checked("view")[0] === "compare" ? compared : this.names.slice(0, 1));
    });
    addEventListener("hashchange", () => this.#readAddress());
  }

  offer(platforms) {
    this.#platforms = platforms;
    const labels = platforms.map(({ name, title }) =>
      element("label", {}, element("input", { name: "platform", value: name }), mark(name), title),
    );
    byId("platforms").replaceChildren(byId("platforms").firstElementChild, ...labels);
    this.#readAddress();
  }

  #readAddress() {
    const [listed, kind] = location.hash.slice(1).split("/");
    const known = this.#platforms.map((platform) => platform.name);
    const names = known.filter((name) => listed.split("+").includes(name));
    choose("view", names.length > 1 ? "compare" : "single");
    choose("kind", kind === "group" ? "group" : "direct");
    this.#set(names.length ? names : known.slice(0, 1));
    byId("platforms").querySelector(":checked").parentNode.scrollIntoView({ block: "nearest" });
  }

  #set(names) {
    const type = checked("view")[0] === "compare" ? "checkbox" : "radio";
    const inputs = byId("platforms").querySelectorAll("input");
    for (const input of inputs) input.type = type;
    for (const input of inputs) input.checked = names.includes(input.value);
    const hasGroups = this.#platforms.some((each) => each.hasGroups && names.includes(each.name));
    byId("kind").querySelector("[value=group]").disabled = !hasGroups;
    if (!hasGroups) choose("kind", "direct");
    [this.names, this.kind] = [names, checked("kind")[0]];
    history.replaceState(null, "", `#${names.join("+")}${this.kind === "group" ? "/group" : ""}`);
    this.onChange();
  }
}

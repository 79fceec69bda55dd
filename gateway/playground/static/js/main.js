import { subscribe } from "./api.js";
import { Chooser } from "./chooser.js";
import { Composer } from "./composer.js";
import { byId, element } from "./dom.js";
import { Inspector } from "./inspector.js";
import { Pane } from "./pane.js";

const HELD = "A reply is waiting for its platform's rate limit, as it would for real. It will arrive by itself.";
const LOST = "The playground has stopped. Run “threadline demo” again, and this page will reconnect.";

const page = {
  speaker: () => byId("speaker").selectedIndex,
  attempt(action) {
    byId("problem").textContent = "";
    action.catch((error) => (byId("problem").textContent = error.message));
  },
};
const composer = new Composer(page);
const inspector = new Inspector();
const chooser = new Chooser(arrange);
let panes = [];

function begin({ platforms, agent, suggestions }) {
  panes = platforms.flatMap((platform) => {
    const kinds = platform.hasGroups ? ["direct", "group"] : ["direct"];
    return kinds.map((kind) => new Pane(platform, kind, page));
  });
  byId("panes").replaceChildren(...panes.map((pane) => pane.node));
  byId("speaker").replaceChildren(...platforms[0].people.map((name) => new Option(name)));
  const scripted = ["Scripted, with no model. Try yours with ", element("code", {}, "--agent-url"), "."];
  byId("agent").replaceChildren(...(agent ? ["Yours, at ", element("code", {}, agent)] : scripted));
  byId("condition").textContent = "";
  composer.suggest(suggestions);
  inspector.clear();
  chooser.offer(platforms);
}

function arrange() {
  const shown = panes.filter(
    ({ platform, kind }) =>
      chooser.names.includes(platform.name) && (kind === chooser.kind || !platform.hasGroups),
  );
  for (const pane of panes) pane.show(shown.includes(pane));
  byId("panes").dataset.count = shown.length;
  composer.address(shown);
  inspector.show(chooser.names);
}

function update(change) {
  panes.find((pane) => pane.key === change.key).update(change);
  composer.refresh();
}

const root = document.documentElement;
root.dataset.theme = localStorage.theme ?? "";
byId("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.theme = root.dataset.theme = next === system ? "" : next;
});

subscribe(
  {
    hello: begin,
    chat: update,
    timeline: (entries) => inspector.add(entries),
    held: (held) => (byId("condition").textContent = held ? HELD : ""),
  },
  () => (byId("condition").textContent = LOST),
);

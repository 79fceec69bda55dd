// One message, in parts that every platform's stylesheet arranges in its own way.

import { element, icon, sizeOf } from "./dom.js";
import { rebuild } from "./markup.js";
import { drawPrompt } from "./prompt.js";

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

// `chat` gives the platform's look, a file's address and a way to press a button.
export function drawMessage(message, chat) {
  const press = (label, values) => chat.press(message.id, label, values);
  if (message.onlyFor && message.inputs.length) return drawDialog(message, press);
  const name = message.author ?? "Threadline";
  const heading = element(
    "header",
    {},
    element("b", {}, name),
    !message.author && chat.look.label && element("span", { className: "label" }, chat.look.label),
    stamp(message),
  );
  const content = element(
    "div",
    { className: "content" },
    message.onlyFor && element("p", { className: "private" }, `Only ${message.onlyFor} sees this`),
    ...message.tasks.map(drawTask),
    message.body && drawBody(message),
    ...message.files.map((file, number) => drawFile(file, chat.fileAddress(message.id, number))),
    stamp(message),
  );
  const card = element("div", { className: "card" }, content);
  if (message.buttons.length) card.append(drawPrompt(message, press));
  const article = element(
    "article",
    { className: "message", ariaBusy: String(message.streaming) },
    avatar(message.author),
    heading,
    card,
  );
  article.classList.add(message.author ? "person" : "bot");
  article.classList.toggle("other", Boolean(message.author) && message.author !== chat.owner);
  article.classList.toggle("asks", message.buttons.length > 0);
  return article;
}

export function avatar(name) {
  const className = name ? "avatar" : "avatar of-bot";
  return element("span", { className, ariaHidden: "true" }, name?.[0] ?? icon("bot"));
}

function stamp({ at, edits, streaming }) {
  const time = at && new Date(at * 1000).toLocaleTimeString([], { timeStyle: "short" });
  const edited = edits > 0 && !streaming && (edits > 1 ? `edited ${edits}×` : "edited");
  return element("span", { className: "stamp" }, [edited, time].filter(Boolean).join(" · "));
}

function drawBody(message) {
  return element("div", { className: "body", dir: "auto" }, ...rebuild(message.body));
}

function drawTask({ title, status, details }) {
  return element(
    "div",
    { className: "task", data: { status } },
    icon(status),
    element("span", {}, title, element("span", { className: "unseen" }, `: ${status}`)),
    details && element("small", {}, details),
  );
}

function drawFile(file, href) {
  const name = file.name || "Attachment";
  const link = element(
    "a",
    { className: "file", href, download: name },
    icon("file"),
    element("span", {}, element("b", {}, name), element("small", {}, sizeOf(file.size))),
  );
  if (PICTURE.test(file.type)) {
    // It stays a plain file if it is not the picture that it claims to be.
    const picture = element("img", { src: href, alt: name });
    picture.addEventListener("load", () => link.replaceChildren(picture));
  }
  return link;
}

function drawDialog(message, press) {
  const form = drawPrompt(message, press);
  const dialog = element("dialog", { ariaLabel: "Form" }, drawBody(message), form);
  dialog.addEventListener("cancel", () => form.querySelector("button:last-child").click());
  return dialog;
}

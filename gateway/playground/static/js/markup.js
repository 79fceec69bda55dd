// A message's HTML is untrusted. It is parsed in a document that runs and loads nothing, and
// only new elements from this list, with no attribute copied unchecked, reach the page.

import { element } from "./dom.js";

const ALLOWED = new Set(
  `p br hr b strong i em u s del code pre blockquote h1 h2 h3 h4 h5 h6
   ul ol li a table thead tbody tr th td`.split(/\s+/),
);
const unchanged = { createHTML: (html) => html };
const inert = window.trustedTypes?.createPolicy("inert", unchanged) ?? unchanged;

export function rebuild(html) {
  const parsed = new DOMParser().parseFromString(inert.createHTML(`<body>${html}`), "text/html");
  for (const block of parsed.querySelectorAll("pre")) {
    // In plain markups, blank lines set a code block apart. Here its margin does.
    while (block.previousSibling?.localName === "br") block.previousSibling.remove();
    while (block.nextSibling?.localName === "br") block.nextSibling.remove();
  }
  return [...parsed.body.childNodes].map(copy);
}

function copy(node) {
  if (!ALLOWED.has(node.localName)) return node.textContent;
  const made = element(node.localName, {}, ...[...node.childNodes].map(copy));
  const href = node.getAttribute("href") ?? "";
  if (node.localName === "a" && /^https?:\/\//i.test(href)) {
    Object.assign(made, { href, title: href, target: "_blank", rel: "noopener noreferrer" });
  }
  if (node.localName === "ol") made.start = node.start;
  return made;
}

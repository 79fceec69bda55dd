// How each platform lays a chat out, and what to watch for in it. Its colours are in the CSS.

import { element } from "./dom.js";

export const LOOKS = {
  slack: {
    mark: "Sk",
    layout: "rows",
    direct: ["Direct message", "Native streaming, task cards, modals and a stop button."],
    group: ["# launch", "A thread in a channel. Others' clicks get a reply that only they see."],
    typing: "Threadline is working…",
    label: "App",
  },
  teams: {
    mark: "Te",
    layout: "bubbles",
    direct: ["Chat", "Native streaming, status lines, Adaptive Cards and a stop button."],
    group: ["Launch › General", "A thread in a channel, where the answer grows by edits."],
    label: "AI generated",
  },
  telegram: {
    mark: "Tg",
    layout: "bubbles",
    direct: ["Private chat", "A live draft with a stop button, and inline keyboards."],
    group: ["Launch crew", "A group, where the answer grows by edits, 20 calls a minute at most."],
  },
  whatsapp: {
    mark: "Wa",
    layout: "bubbles",
    direct: ["Chat", "A typing sign, then the fewest messages that fit, with reply buttons."],
  },
  webex: {
    mark: "Wx",
    layout: "rows",
    direct: ["Chat", "Streaming within a message's ten edits, and Adaptive Cards."],
    group: ["Launch space", "A space, where the bot hears only the messages that mention it."],
    label: "Bot",
  },
  gmail: {
    mark: "Gm",
    layout: "mail",
    direct: ["Mail thread", "One mail for each answer. Reply to a prompt with the code in it."],
  },
  messenger: {
    mark: "Me",
    layout: "bubbles",
    direct: ["Chat", "A typing sign, then plain text, with buttons and quick replies."],
  },
  instagram: {
    mark: "In",
    layout: "bubbles",
    direct: ["Direct message", "A typing sign, then plain text in short parts, with quick replies."],
  },
};

export function mark(platform) {
  const properties = { className: "mark", ariaHidden: "true", data: { platform } };
  return element("span", properties, LOOKS[platform].mark);
}

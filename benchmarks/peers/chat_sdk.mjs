// Vercel's Chat SDK in front of an AG-UI agent. Every address comes from the environment.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { createMemoryState } from "@chat-adapter/state-memory";
import { Chat } from "chat";

const { env } = process;
const platform = env.SLACK_API_URL ? "slack" : "telegram";
const adapter = env.SLACK_API_URL
  ? (await import("@chat-adapter/slack")).createSlackAdapter({
      apiUrl: env.SLACK_API_URL,
      botToken: env.SLACK_BOT_TOKEN,
      signingSecret: env.SLACK_SIGNING_SECRET,
    })
  : (await import("@chat-adapter/telegram")).createTelegramAdapter({
      apiUrl: new URL(env.TELEGRAM_API_URL).origin,
      botToken: env.TELEGRAM_BOT_TOKEN,
      secretToken: env.TELEGRAM_WEBHOOK_SECRET,
      mode: "webhook",
      nativeStreaming: true,
    });
const chat = new Chat({
  userName: "threadline",
  adapters: { [platform]: adapter },
  state: createMemoryState(),
  concurrency: "queue",
  logger: "warn",
});

async function* answer(threadId, content) {
  const messages = [{ id: randomUUID(), role: "user", content }];
  const response = await fetch(env.THREADLINE_AGENT_URL, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "text/event-stream" },
    body: JSON.stringify({ threadId, runId: randomUUID(), messages, tools: [], context: [] }),
  });
  const decoder = new TextDecoder();
  let rest = "";
  for await (const bytes of response.body) {
    const frames = (rest + decoder.decode(bytes, { stream: true })).split("\n\n");
    rest = frames.pop();
    for (const frame of frames) {
      const event = JSON.parse(frame.slice("data:".length));
      if (event.type === "TEXT_MESSAGE_CONTENT") yield event.delta;
    }
  }
}

const reply = async (thread, message) => void (await thread.post(answer(thread.id, message.text)));
chat.onNewMention(reply);
chat.onDirectMessage(reply);
await chat.initialize();

createServer(async (incoming, outgoing) => {
  if (incoming.method === "GET") return outgoing.end();
  const options = { method: "POST", headers: incoming.headers, body: await buffer(incoming) };
  const request = new Request(`http://127.0.0.1${incoming.url}`, options);
  const response = await chat.webhooks[platform](request, { waitUntil: () => {} });
  outgoing.writeHead(response.status).end(await response.text());
}).listen({ host: "127.0.0.1", port: Number(env.PORT), backlog: 2048 });

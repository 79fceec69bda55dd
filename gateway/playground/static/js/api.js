// Calls to the playground's server. One that fails throws a sentence for the user.

export async function act(chat, action, body = {}) {
  const request = { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) };
  const response = await fetch(`api/chats/${chat}/${action}`, request).catch(() => {
    throw new Error("That could not be sent. Is the playground still running?");
  });
  if (!response.ok) throw new Error(await response.text());
}

export function fileAddress(chat, room, message, number) {
  // The room is there so that a new chat's picture is never taken for an old one's.
  return `api/chats/${chat}/files/${number}?${new URLSearchParams({ message, room })}`;
}

export function subscribe(handlers, onLost) {
  const feed = new EventSource("api/feed");
  for (const [name, handle] of Object.entries(handlers)) {
    feed.addEventListener(name, (event) => handle(JSON.parse(event.data)));
  }
  feed.addEventListener("error", onLost);
}

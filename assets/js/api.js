// Talking to the server.

const TIMEOUT_MS = 30_000;
const KEPT_IMAGES = 400;
const kept = new Map();

export async function call(route, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${route}`, { signal: AbortSignal.timeout(TIMEOUT_MS), ...(body && post) }).catch(() => {
    throw new Error("Fieldmark is not answering.");
  });
  if (response.ok) return response.json();
  const reason = await response.json().then((answer) => answer.error, () => null);
  throw new Error(reason ?? `The server answered with error ${response.status}.`);
}

export const imageUrl = (picture, size) => `/api/images/${picture.id}/${size}`;

/** Fetch and decode ahead, and hold on to it, so that showing it takes no time. */
export function preload(picture, size) {
  const url = imageUrl(picture, size);
  if (kept.has(url)) return;
  const image = Object.assign(new Image(), { src: url });
  image.decode().catch(() => kept.delete(url));
  kept.set(url, image);
  if (kept.size > KEPT_IMAGES) kept.delete(kept.keys().next().value);
}

// Talking to the server.

const TIMEOUT_MS = 30_000;
const KEPT_IMAGES = 400;
const NO_LOGIN = "Your login is no longer accepted. Ask whoever runs this project for a new password.";
/** @type {Map<string, HTMLImageElement>} */
const kept = new Map();

/**
 * A failure is an Error whose message is for the expert, with the `status` of the response if there was one.
 * @template {keyof Routes} R @param {R} route @param {Routes[R][0]} [body] @returns {Promise<Routes[R][1]>}
 */
export async function call(route, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${route}`, { signal: AbortSignal.timeout(TIMEOUT_MS), ...post }).catch(() => {
    throw new Error("Fieldmark is not answering.");
  });
  if (response.ok) return response.json();
  const { status } = response;
  const reason = status === 401 ? NO_LOGIN : (await response.json().catch(() => null))?.error;
  throw Object.assign(new Error(reason ?? `The server answered with error ${status}.`), { status });
}

/** @param {Picture} picture @param {Size} size */
export const imageUrl = (picture, size) => `/api/images/${picture.id}/${size}`;

/** Fetch and decode ahead, so that showing it takes no time. @param {Picture} picture @param {Size} size */
export function preload(picture, size) {
  const url = imageUrl(picture, size);
  if (kept.has(url)) return;
  const image = Object.assign(new Image(), { src: url });
  image.decode().catch(() => kept.delete(url));
  kept.set(url, image);
  const [oldest] = kept.keys();
  if (kept.size > KEPT_IMAGES) kept.delete(oldest);
}

// What the expert did, held until the server says that it is on disk.

const BATCH = 50;
/** These 4xx are about the login, the address or the moment, and say nothing against an action. */
const PASSING = [401, 403, 404, 405, 407, 408, 429];

/** @typedef {Error & { status?: number }} Failure */

/** @param {Failure} failure */
const isRefusal = ({ status = 0 }) => status >= 400 && status < 500 && !PASSING.includes(status);

/** @param {Action} action */
export const pathsIn = ({ labels, rejected, paths = [] }) => [...Object.keys({ ...labels, ...rejected }), ...paths];

/** The same action, tied to the pictures and decisions that were seen. @param {Action} action @param {Seen[]} shown */
export function asShown(action, shown) {
  const paths = new Set(pathsIn(action));
  const own = shown.filter(({ path }) => paths.has(path));
  if (!own.length) return action;
  const pictures = Object.fromEntries(own.flatMap(({ path, id }) => (id ? [[path, id]] : [])));
  const decisions = Object.fromEntries(own.map(({ path, decision }) => [path, decision?.action ?? 0]));
  return { ...action, pictures, decisions };
}

export class Outbox {
  /** Why the waiting actions cannot be delivered just now. @type {string | null} */
  failure = null;
  /** What will never be stored, until the expert has taken note. @type {{ action: Action, reason: string }[]} */
  refusals = [];
  /** @type {Map<string, (receipt: Receipt) => void>} */
  #waiters = new Map();
  #isDelivering = false;
  #serial = 0;

  /**
   * @param {object} options
   * @param {Record<string, string>} options.storage One entry an action, so that two tabs never overwrite each other's.
   * @param {string} options.prefix
   * @param {(actions: KeyedAction[]) => Promise<Record<string, Receipt>>} options.post
   * @param {() => void} options.onChange
   * @param {number} options.retryMs
   */
  constructor(options) {
    this.options = options;
    const { storage, prefix } = options;
    const names = Object.keys(storage).filter((name) => name.startsWith(prefix));
    /** @type {KeyedAction[]} */
    this.actions = names.sort().map((name) => JSON.parse(storage[name]));
    this.#deliver();
  }

  /** Resolves once the action is stored or refused. @param {Action} action @returns {Promise<Receipt>} */
  send(action) {
    const { storage, prefix, onChange } = this.options;
    const random = Math.random().toString(36).slice(2);
    const key = `${Date.now()}-${String(this.#serial++).padStart(7, "0")}-${random}`;
    this.actions.push({ key, ...action });
    const receipt = new Promise((resolve) => this.#waiters.set(key, resolve));
    this.#deliver();
    onChange();
    storage[prefix + key] = JSON.stringify({ key, ...action });
    return receipt;
  }

  get unsentPaths() {
    return this.actions.flatMap(pathsIn);
  }

  /** The waiting action that an undo sent now would take back. Of older ones only the server knows. */
  get nextToUndo() {
    /** @type {(Action | undefined)[]} */
    const standing = [];
    for (const action of this.actions) {
      if (action.kind === "undo") standing.pop();
      else standing.push(action.kind === "redo" ? undefined : action);
    }
    return standing.at(-1);
  }

  async #deliver() {
    if (this.#isDelivering) return;
    this.#isDelivering = true;
    while (this.actions.length) {
      try {
        await this.#post(this.actions.slice(0, BATCH));
        this.failure = null;
      } catch (error) {
        this.failure = /** @type {Failure} */ (error).message;
      }
      this.options.onChange();
      if (this.failure) await new Promise((resolve) => setTimeout(resolve, this.options.retryMs));
    }
    this.#isDelivering = false;
  }

  /** @param {KeyedAction[]} batch */
  async #post(batch) {
    try {
      const receipts = await this.options.post(batch);
      if (!batch.every(({ key }) => receipts[key])) throw new Error("The server did not confirm every answer.");
      for (const action of batch) this.#settle(action, receipts[action.key]);
    } catch (error) {
      const failure = /** @type {Failure} */ (error);
      if (!isRefusal(failure)) throw failure;
      if (batch.length === 1) return this.#settle(batch[0], { refused: failure.message });
      // One bad action spoils its batch, so each gets a hearing of its own.
      for (const action of batch) await this.#post([action]);
    }
  }

  /** @param {KeyedAction} action @param {Receipt} receipt */
  #settle(action, receipt) {
    if (receipt.refused) this.refusals.push({ action, reason: receipt.refused });
    this.actions = this.actions.filter((other) => other !== action);
    delete this.options.storage[this.options.prefix + action.key];
    this.#waiters.get(action.key)?.(receipt);
    this.#waiters.delete(action.key);
  }
}

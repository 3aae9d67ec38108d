// The shapes that the server and the screens share. Only tsc reads this file.

type Size = "small" | "beside" | "screen" | "full";
type Step = "undo" | "redo";
type Aside = "skipped" | "unsure" | "unusable";
type Verdict = "same" | "new" | "distinct" | "keep";
type Picture = { id: string; path: string };
/** A class is sent by its id, which outlasts a renaming. Only a new one is sent by its name. */
type ClassRef = number | string;
type KnownClass = { id?: number; name: string; parent: string; count: number; is_nothing?: boolean };
/** One that a new box has borrowed has no probability. */
type Suggestion = { label: string; class_id?: number; probability?: number; description: string; examples: Picture[] };
type Decision = {
  status: string;
  label?: string | null;
  note?: string;
  annotator?: string;
  action?: number;
  dissent?: [annotator: string, status: string, label: string | null] | null;
};

type Seen = Picture & { decision?: { action?: number } | null };
type Point = [across: number, down: number];
type Box = [x: number, y: number, width: number, height: number];
/** A box of a frame, or an item of a burst. */
type Entry = Picture & { label?: string | null; action?: number; is_open?: boolean; differs?: boolean };
type Frame = Picture & { boxes: Entry[] };
/** What this browser has done: `paths` now stand as `to` says, one item is gone, and a box was added. */
type Change = { paths?: string[]; to?: { label: string | null; is_open: boolean }; gone?: string; added?: Entry };

/** One item of the Label screen: an image, or a box in one. */
interface Card extends Picture {
  frame: Frame;
  burst: Entry[];
  suggestions: Suggestion[];
  decision: Decision | null;
  asked_by: string | null;
  /** The check that it is shown for. */
  check: number | null;
  model?: number;
  parent?: [name: string, probability: number] | null;
  maybe_new?: boolean;
  note?: string;
  /** What was answered in this browser, in words. */
  answer?: string | null;
  /** What that answer did, to do again on a redo. */
  given?: Change;
  /** The other items of its burst that it went to. */
  along?: string[];
  /** Whether each of them was left out when the card was last on show. */
  marks?: Map<string, boolean>;
  /** Its suggestions are another card's. */
  is_borrowed?: boolean;
  /** Its box was moved or deleted elsewhere. */
  is_gone?: boolean;
}

/** One image of the Grid. */
interface Tile extends Picture {
  decision: Decision | null;
  pinned: boolean;
  guess?: [label: string, confidence: number] | null;
}

interface Page {
  kind: "class" | "cluster" | "list";
  label: string | null;
  class_id: number | null;
  matching: number;
  model: number;
  examples: Tile[];
  tiles: Tile[];
  /** The places that were marked when this browser last showed the page. */
  marks?: Set<number>;
}

/** The filters that other screens set, and that have no field. */
type Narrowing = { like?: string; among?: string[]; mistaken_for?: string; site?: string };
type Field = "showing" | "label" | "folder" | "column" | "value" | "annotator" | "taken_from" | "taken_to";
/** Filters as the form and the address hold them. */
type Wanted = Narrowing & Partial<Record<Field | "min_confidence" | "max_confidence", string>>;
/** Filters as the server takes them. */
type Filters = Narrowing &
  Partial<Record<Exclude<Field, "column" | "value">, string>> & {
    column?: string[] | null;
    min_confidence?: number;
    max_confidence?: number;
  };

interface Action {
  kind:
    | Step
    | Aside
    | Verdict
    | "nothing"
    | "draw"
    | "move"
    | "erase"
    | "label"
    | "confirm"
    | "pin"
    | "unpin"
    | "critical"
    | "ordinary"
    | "revoke";
  name?: ClassRef;
  labels?: Record<string, ClassRef>;
  rejected?: Record<string, ClassRef>;
  /** What was on show: each image's id, the action behind its decision, and its check. */
  pictures?: Record<string, string>;
  decisions?: Record<string, number>;
  check?: number | null;
  paths?: string[];
  /** The items that are answered only because they share a burst with the first. */
  along?: string[];
  unless_answered?: string[];
  box?: Box;
  kept?: string;
  note?: string;
  second_opinion?: boolean;
  suggested?: string | null;
  model?: number;
}
type KeyedAction = Action & { key: string };
/** After an undo or redo, `path` is the item to show. */
type Receipt = {
  refused?: string;
  notice?: string;
  step?: string | null;
  path?: string | null;
  has_changed_boxes?: boolean;
};

interface Overview {
  project: string;
  folder: string;
  annotator: string;
  is_team: boolean;
  revision: unknown[];
  images: number;
  embedded: number;
  labelled: number;
  accepted: number;
  model_version: number | null;
  model_labels: number | null;
  fine_tuned: boolean;
  class_folders: number;
  class_list: KnownClass[];
  check: Check | null;
  held_back: number;
  failed_jobs: Record<string, string>;
  worker: { error?: string; seconds?: number };
  subjects: { done?: number; total?: number; seconds?: number };
  tuning: { stage?: string; share?: number; seconds_left?: number; is_stopping?: boolean; remarks: string[] };
}
type Check = { key: number; is_open: boolean; is_acceptance: boolean; answered: number; of: number; accepted?: number };
type Bound = { max_error: number; label: ClassRef | null };
type Plan = {
  size: number;
  left: number;
  expected_checks: number;
  is_ripe: boolean;
  is_nothing: boolean;
  max_error: number;
};
type Question = { path: string; label: string; rather_than?: string };
type MapRow = [x: number, y: number, path: string, id: string, label: string, confidence: number, isLabelled: boolean];
type Nothing = Record<string, never>;

/** What each route under /api takes and gives. */
interface Routes {
  actions: [{ project: string; annotator: string; actions: KeyedAction[] }, Record<string, Receipt>];
  cards: [{ waiting: string[]; held: string[]; more: number }, Card[]];
  "checks/accept": [Bound, unknown];
  "checks/audit": [{ count: number; label?: ClassRef }, unknown];
  "checks/proposal": [Bound, Plan | null];
  "checks/stop": [Nothing, unknown];
  filters: [undefined, { folder: string[]; annotator: string[]; column: string[][] }];
  "jobs/retry": [Nothing, unknown];
  map: [undefined, MapRow[] | null];
  overview: [undefined, Overview];
  page: [{ filters: Filters; holding: string[]; passed: string[] }, Page | null];
  "tuning/cancel": [Nothing, unknown];
  "tuning/start": [Nothing, unknown];
  "tuning/undo": [Nothing, unknown];
  why: [Question, number[][]];
  "why/prepare": [Nothing, unknown];
}

/** What each announcement between the screens carries. */
interface Announcements {
  overview: undefined;
  changed: undefined;
  outbox: undefined;
  message: { text: string; problem: boolean };
  /** An undo will take back the unsent answer about this path. */
  undoing: string;
  stepped: { kind: Step; path?: string | null; has_changed_boxes?: boolean; wasForeseen: boolean };
  "check class": string;
  "accept class": string;
}

/** A template's data-part elements, by name: plain ones, then buttons, then inputs. */
type Parts<Plain extends string, Buttons extends string = never, Inputs extends string = never> = {
  [Name in Plain | Buttons | Inputs]: Name extends Buttons
    ? HTMLButtonElement
    : Name extends Inputs
      ? HTMLInputElement
      : HTMLElement;
};

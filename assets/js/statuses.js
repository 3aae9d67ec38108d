// The words for where an image stands.

const WORDS = { skipped: "Skipped", unsure: "Unsure", unusable: "Not usable" };

export const standing = (decision) => decision.label ?? WORDS[decision.status];

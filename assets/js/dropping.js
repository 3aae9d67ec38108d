// Gradio's drop zone takes only files, so a dropped folder is handed to it as the files inside.

import { hit } from "./dom.js";
import { complain } from "./events.js";

/** @param {FileSystemEntry} entry @returns {Promise<File[]>} */
async function filesIn(entry) {
  if (entry.isFile) {
    return [await new Promise((done, fail) => /** @type {FileSystemFileEntry} */ (entry).file(done, fail))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** Entries come a batch at a time. @returns {Promise<FileSystemEntry[]>} */
  const nextBatch = () => new Promise((done, fail) => reader.readEntries(done, fail));
  const files = [];
  for (let batch = await nextBatch(); batch.length; batch = await nextBatch()) {
    for (const inner of batch) if (!inner.name.startsWith(".")) files.push(await filesIn(inner));
  }
  return files.flat();
}

/** @param {DragEvent} event */
async function unpackFolders(event) {
  const input = hit(event, "#drop-zone")?.querySelector("input");
  const entries = [...(event.dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!input || !entries.some((entry) => entry.isDirectory)) return;
  event.preventDefault();
  event.stopPropagation();
  event.target?.dispatchEvent(new DragEvent("dragleave", { bubbles: true }));
  const chosen = new DataTransfer();
  for (const file of (await Promise.all(entries.map(filesIn))).flat()) chosen.items.add(file);
  if (!chosen.files.length) throw new Error("That folder has no files in it.");
  input.files = chosen.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

export const mount = () => addEventListener("drop", (event) => unpackFolders(event).catch(complain), true);

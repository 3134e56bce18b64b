import { readFile } from "node:fs/promises";
import { Box3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

export async function load(path) {
  return new GLTFLoader().parseAsync(new Uint8Array(await readFile(path)).buffer, "");
}

/** Of the objects that are drawn, with their skins. */
export function boundsOf(objects) {
  return objects.reduce((bounds, it) => bounds.expandByObject(it, true), new Box3());
}

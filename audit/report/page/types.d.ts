/** What mod.rs and picture/ write into the page. Lengths are metres. */

declare const THREE: typeof import("three") &
  typeof import("three/addons/controls/OrbitControls.js");

type Point = [number, number, number];

interface Finding {
  subject: string;
  check: string;
  /** With their units. */
  value: string;
  budget: string;
  verdict: string;
  severity: string;
  point: Point | null;
  context: string;
  fix: string;
  /** An index into its picture's stages, or null where its frame was left out. */
  stage: number | null;
}

interface Asset {
  file: string;
  /** The worst first. */
  findings: Finding[];
  /** A deflated Picture in base 64, or null where it was left out. */
  picture: string | null;
  note: string;
}

interface AuditReport {
  summary: string[];
  /** The worst first. */
  assets: Asset[];
}

/** Triangles that share no corners. A position is `origin + step * corner`. */
interface Soup {
  origin: Point;
  step: number;
  corners: number[];
  /** For each corner, in hundredths of the stage's scale. */
  errors: number[];
}

interface Stage {
  label: string;
  /** The error that gets the full colour; zero where nothing is painted. */
  scale: number;
  art: Soup;
  collider: Soup;
  /** The collider before painting cut it up. */
  outline: Soup;
  marks: Point[];
}

/** A line in a section: x and y of one end, then of the other. */
type Line = [number, number, number, number];

interface Section {
  distance: number;
  floor: Point;
  art: Line[];
  collider: Line[];
}

interface Lane {
  name: string;
  /** The distance, and the rim's height in the art and in the collider. */
  rims: [number, number | null, number | null][];
  sections: Section[];
}

interface Picture {
  stages: Stage[];
  lanes: Lane[];
}

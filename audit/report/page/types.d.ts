/** What mod.rs and picture/ write into the page. Lengths are metres. */

declare const THREE: typeof import("three") &
  typeof import("three/addons/controls/OrbitControls.js");

type Point = [number, number, number];

/** A file that was not judged has one, whose check is empty and whose verdict says why. */
interface Finding {
  subject: string;
  check: string;
  /** How many before it, in the audit's order, have its subject and check. */
  twin: number;
  /** With their units. */
  value: string;
  budget: string;
  verdict: string;
  severity: string;
  /** Its point in the file's own axes. */
  place: string | null;
  context: string;
  fix: string;
  /** An index into its picture's foci. */
  focus: number;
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
  headline: string;
  doAllPass: boolean;
  hasFailures: boolean;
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
  /** The same in budgets, where those differ from place to place. */
  scaleInBudgets: number | null;
  /** Why nothing is painted, if that is so. */
  unpainted: string;
  art: Soup;
  collider: Soup;
  /** The collider before painting cut it up. */
  outline: Soup;
  hulls: Hulls;
  /** For each bone of the figure: the four columns of the matrix that moves it from its rest. */
  pose: number[][];
}

interface Hulls {
  count: number;
  /** The triangles of each that is drawn. */
  sizes: number[];
  soup: Soup;
}

/** An avatar at rest. */
interface Figure {
  vertices: Point[];
  /** For each vertex: bones, with their weights. */
  influences: [number, number][][];
  /** For each vertex: the chain that swings it. */
  chains: (number | null)[];
  faces: [number, number, number][];
}

/** What is singled out for one finding. */
interface Focus {
  stage: number;
  point: Point | null;
  /** How much a close view takes in. */
  extent: number;
  /** Through an opening. */
  way?: Point;
  capsules?: Capsule[];
  chain?: Chain;
  section?: Section;
}

interface Capsule {
  role: "walker" | "filledAir" | "springCollider";
  ends: [Point, Point];
  radius: number;
}

interface Chain {
  indices: number[];
  bones: [Point, Point][];
  clipped: Point[];
  /** The way out of the body there. */
  outward: Point;
}

/** x and y of one end, then of the other. */
type Line = [number, number, number, number];

interface Section {
  lane: number;
  distance: number;
  art: Line[];
  collider: Line[];
  spot: [number, number];
}

interface Lane {
  name: string;
  /** The distance, and the rim's height in the art and in the collider. */
  rims: [number, number | null, number | null][];
}

interface Picture {
  stages: Stage[];
  figure: Figure | null;
  lanes: Lane[];
  foci: Focus[];
}

/** The rest is the page's own. */

interface Choice {
  asset: Asset;
  finding: Finding;
  /** The address names a finding that this audit does not have. */
  isGone: boolean;
}

interface Chart {
  title: string;
  /** Their labels, with their units. */
  axes: [string, string];
  art: Line[];
  collider: Line[];
  spot: [number, number];
  isToScale: boolean;
}

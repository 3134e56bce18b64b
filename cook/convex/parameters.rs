//! Every number that steers the search. None bears on what is proven.
//!
//! Those that are called tuned were chosen by the mean, the top and the worst error of production props at eight parts,
//! and by the time that they take. The others are by judgement.

pub struct Parameters {
    // The objective.
    /// A hundredth off the worst error is worth this many hundredths off the mean. Tuned.
    pub worst_weight: f64,
    /// The share of the worst error that is added to the mean. Tuned.
    pub least_mean_share: f64,
    /// The worst is taken as this norm of the parts' errors, so that mending one of two like faults gains something.
    pub worst_norm: i32,
    /// What all level art weighs, beside all the surface. Tuned.
    pub top_weight: f64,
    /// Level art is taken to be at least this share of the surface, so that a speck of it does not rule.
    pub least_level_share: f64,
    /// What a point of a hull counts for if it lies at a joint or faces art, and so is seldom touched. Tuned.
    pub sheltered_weight: f64,
    /// The cosine of the steepest slope on which things are put down: 20°.
    pub level_cosine: f64,

    // What counts as small.
    /// Of the diagonal: the *fineness*, unless the tolerance or a ball's room is less.
    pub fineness_share: f64,
    /// In finenesses: the depth that a flat part is given.
    pub thickness: f64,
    /// In finenesses: how far the faces of symmetric art may be from their mirror image, as quads that are split the other way are.
    pub asymmetry: f64,
    /// In finenesses: a wider flat patch of a sheet is a wall, and begins as a part of its own.
    pub narrowest_wall: f64,
    /// In tolerances: a wider level patch is a floor. Narrower ones are ledges and trim.
    pub narrowest_floor: f64,
    /// In tolerances: the ridge that a floor may have. At the default of 1 cm at most, it is under the 1 mm or more
    /// that engines let bodies sink.
    pub ridge: f64,

    // The samples that gauge a part.
    /// Support points that stand for a part, and for one side of a candidate plane.
    pub kept_points: usize,
    pub rough_points: usize,
    /// Points on the hull of a part, and of one side of a candidate plane. Tuned.
    pub soundings: usize,
    pub rough_soundings: usize,
    /// The points of the art from which spokes start.
    pub spokes: usize,
    /// A depth is at least this share of what is found for it. Tuned.
    pub depth_share: f64,
    /// Facets that stand for a part while planes are tried on it.
    pub sketched_facets: usize,
    /// The deepest points that a part remembers, and the steps in which they climb to a peak.
    pub witnesses: usize,
    pub climbing_steps: usize,

    // Cutting, merging and refining.
    /// Of a half's diagonal cubed, against volume. It decides where no cut saves any, as on a ring.
    pub length_price: f64,
    /// A cut along a face of flat-sided art pays this share of that price, which outweighs any halving of the part.
    pub notch_discount: f64,
    /// A cut along a level face pays this share of all its price. That leaves a table's top whole, with no seam to catch on.
    pub level_discount: f64,
    /// A part with fewer facets is cut only along one of them, where it can be. Tuned for the fewest parts within a tolerance.
    pub few_facets: usize,
    /// From this many cuts, every other one halves a part, so that parts shrink whatever the other cuts do.
    pub guided_depth: u32,
    /// The most parts of the first two tiers, each with the number of cuts that it is merged from. Tuned.
    pub tiers: [(usize, usize); 2],
    /// A part may be merged with this many of the nearest.
    pub neighbours: usize,
    /// The searches for a better plane, for each part, and at least and at most in all. Tuned.
    pub recuts_per_part: usize,
    pub recuts: [usize; 2],
    /// The most rounds in which such a search slides and tilts its best plane. Tuned.
    pub nudging_rounds: usize,

    // Fitting the vertices.
    /// Tuned.
    pub fitting_steps: usize,
    /// Points on a hull, and on its art, in each step.
    pub fitting_samples: usize,
    /// The pull of a point that is beyond the limit, in hull areas. Tuned.
    pub peak_weight: f64,
    /// Of the worst error: the limit of the first step and of the last. Tuned.
    pub limit_shares: [f64; 2],

    // When to stop.
    /// In tolerances: the estimate at which a search for the fewest parts begins.
    pub hopeful_estimate: f64,
    /// In tolerances: parts with a greater estimate are not worth a fit.
    pub hopeless_estimate: f64,
    /// In tolerances: among many parts, a union with a lower estimate is merged before it is proven. Tuned.
    pub trusted_estimate: f64,
    /// Of the diagonal: the worst and the mean estimate that are near enough for a prop that moves.
    pub near_worst: f64,
    pub near_mean: f64,
    /// Such a prop gets more than `usual_parts` only while its worst estimate is over this share of its diagonal. An
    /// opening loses no more radius than the worst error, so one with twice this radius keeps over half of it.
    pub large_opening: f64,
    pub usual_parts: usize,
    /// No engine could use more on one body.
    pub most_parts: usize,
}

pub const TUNED: Parameters = Parameters {
    worst_weight: 1.0,
    least_mean_share: 0.03,
    worst_norm: 6,
    top_weight: 0.1,
    least_level_share: 0.05,
    sheltered_weight: 0.2,
    level_cosine: 0.94,

    fineness_share: 0.0025,
    thickness: 0.3,
    asymmetry: 0.4,
    narrowest_wall: 12.0,
    narrowest_floor: 10.0,
    ridge: 0.02,

    kept_points: 128,
    rough_points: 32,
    soundings: 64,
    rough_soundings: 24,
    spokes: 300,
    depth_share: 0.85,
    sketched_facets: 160,
    witnesses: 4,
    climbing_steps: 6,

    length_price: 0.003,
    notch_discount: 0.25,
    level_discount: 0.97,
    few_facets: 60,
    guided_depth: 16,
    tiers: [(8, 48), (32, 128)],
    neighbours: 6,
    recuts_per_part: 2,
    recuts: [12, 48],
    nudging_rounds: 3,

    fitting_steps: 14,
    fitting_samples: 160,
    peak_weight: 0.5,
    limit_shares: [0.7, 0.92],

    hopeful_estimate: 1.25,
    hopeless_estimate: 1.7,
    trusted_estimate: 0.8,
    near_worst: 0.025,
    near_mean: 0.003,
    large_opening: 0.035,
    usual_parts: 16,
    most_parts: 8192,
};

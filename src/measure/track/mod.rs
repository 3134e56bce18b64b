//! Where a ball can run, found from geometry alone. Y is up, and `ball` is always a radius in metres.
//!
//! In: triangles, which need not be closed or wound one way. Out: a [`Survey`] of their lanes, ports
//! and bores, and of all that the ball can touch.
//!
//! A *floor* is where the ball can lie and roll on. A *port* is where it can leave a floor. A *lane*
//! is the centre line from a port to another or to a dead end, with cross-sections at its *stations*.
//! A *bore* is a hole that the ball can fall through.
//!
//! | Module | Step | Method |
//! | --- | --- | --- |
//! | `drop_cutter` | Heights of the ball's centre on a grid, on every level | Drop cutter, from CNC tool paths |
//! | `floor` | Joins them into floors, and says what borders each cell | A layered heightfield, as for navigation meshes |
//! | `holes` | Finds bores, and puts lids on them | Largest empty circle |
//! | `routes` | Rough centre lines between ports | Dijkstra's algorithm, weighted by clearance |
//! | `lane`, `section` | Makes them exact | Centring between the walls of planar cross-sections |
//! | `zone` | The volume that the ball sweeps | A union of balls in a BVH |
//!
//! `survey` runs these in order. The grid only decides what is found: every length that is reported
//! is measured on the triangles.
//!
//! Thresholds are angles or multiples of the ball's radius, so a kit gives the same lanes at any scale.
//! Those whose comment gives no derivation were chosen by judgement. tests/track.rs holds them to
//! tracks of known dimensions.

mod drop_cutter;
mod floor;
mod holes;
mod lane;
mod polyline;
mod quantities;
mod routes;
mod section;
mod survey;
mod tracks;
mod zone;

pub use drop_cutter::STEEPEST_FLOOR;
pub use holes::Bore;
pub use lane::{Lane, Port, Station};
pub use quantities::track_measurements;
pub use section::{Section, Slice, Wall};
pub use survey::Survey;
pub use tracks::SurveyedTrack;
pub use zone::{TRIM_TOLERANCES, Zone};

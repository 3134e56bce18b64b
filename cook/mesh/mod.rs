//! Triangle-mesh colliders: the art, welded and then simplified within a proven Hausdorff distance.
//!
//! In: a triangle soup and a tolerance. Out: an indexed mesh with few triangles, such that no point of
//! either surface is farther than the tolerance from the other.
//!
//! The method is edge collapse in the order of quadric error (Garland and Heckbert 1997). A quadric only
//! estimates the error, so collapses are made on cheap evidence, and the result is proven afterwards.
//! Collapses that the proof rejects are undone until it holds, which at the worst is at the art itself.
//!
//! | Step | Modules |
//! | --- | --- |
//! | The whole, in order | `collider`, `decimate`, `refinement`; `allowance` for a budget of triangles |
//! | Clean the soup, and choose its front sides | `weld`, `orient`, `sides` |
//! | Find what must stay: the borders at which tiles meet, and the way that ground faces | `constraints`, `borders`, `outer`, `caps`, `facing`, `floors` |
//! | Collapse edges | `simplify`, `placement`, `quadric`, `link`, `fan`, `samples`, `obstacles` |
//! | Prove the result, and undo what fails | `certify`, `defects`, `contact`, `progressive` |
//! | Drop what nothing can touch | `buried` |

mod allowance;
mod borders;
mod buried;
mod caps;
mod certify;
mod collider;
mod constraints;
mod contact;
mod decimate;
mod defects;
mod facing;
mod fan;
mod floors;
mod limits;
mod link;
mod obstacles;
mod orient;
mod outer;
mod placement;
mod progressive;
mod quadric;
mod refinement;
mod samples;
mod sides;
mod simplify;
mod weld;

pub use collider::cook_roughly;
pub use decimate::Decimated;
pub use floors::{Floors, cook_keeping};
pub use limits::{Allowance, Limits, ToleranceMap, Uniform};
pub use quadric::Quadric;
pub use weld::{weld, welding_radius};

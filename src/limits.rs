//! Sizes past which a file is refused, each far above real assets.

use crate::error::{Cause, Error, Result};

pub struct SizeLimit {
    what: &'static str,
    pub most: u64,
}

/// Also the most that a GLB can hold, with room for colliders.
pub const FILE_BYTES: SizeLimit = SizeLimit { what: "bytes in a file", most: 2 << 30 };
pub const DECODED_BYTES: SizeLimit = SizeLimit { what: "bytes of decoded geometry", most: 1 << 30 };
pub const ELEMENTS: SizeLimit =
    SizeLimit { what: "vertices or indices in an accessor", most: 60_000_000 };
pub const NODES: SizeLimit = SizeLimit { what: "nodes", most: 1_000_000 };
pub const DEPTH: SizeLimit = SizeLimit { what: "levels of nested nodes", most: 4096 };
pub const INSTANCES: SizeLimit = SizeLimit { what: "mesh instances", most: 1_000_000 };
pub const PLACED_TRIANGLES: SizeLimit =
    SizeLimit { what: "triangles in all instances", most: 10_000_000_000 };
/// Where all instances are put in one frame.
pub const JOINED_TRIANGLES: SizeLimit =
    SizeLimit { what: "triangles to merge, or to roll a ball among", most: 100_000_000 };
/// Up to this many placed triangles, a walker's level is worked on as one soup, which takes about a kilobyte for each. Past it,
/// meshes that have copies stay instanced.
pub const MOST_FLATTENED_TRIANGLES: usize = 2_000_000;
/// Ear clipping takes quadratic time at worst.
pub const POLYGON_CORNERS: SizeLimit = SizeLimit { what: "corners of a polygon", most: 50_000 };
/// FBX compresses its arrays, so the size of a file says little of this.
pub const PARSER_BYTES: SizeLimit = SizeLimit { what: "bytes of parsed FBX or OBJ", most: 4 << 30 };
pub const XML_NODES: SizeLimit = SizeLimit { what: "XML elements and texts", most: 10_000_000 };
/// MuJoCo's own parser stops at 500.
pub const XML_DEPTH: SizeLimit = SizeLimit { what: "levels of nested XML elements", most: 500 };
pub const ROBOT_ELEMENTS: SizeLimit =
    SizeLimit { what: "elements of a robot, with its replicas", most: 1_000_000 };
pub const HEIGHT_SAMPLES: SizeLimit =
    SizeLimit { what: "samples of a height field", most: 20_000_000 };
pub const FRAMES: SizeLimit = SizeLimit { what: "frames", most: 1_000_000_000 };
pub const CLIP_SECONDS: SizeLimit = SizeLimit { what: "seconds of a clip", most: 1800 };
pub const CROWD: SizeLimit = SizeLimit { what: "avatars in a crowd", most: 20_000 };
pub const BAKED_POSES: SizeLimit =
    SizeLimit { what: "node poses to bake (frames times nodes)", most: 30_000_000 };
pub const TRACK_CELLS: SizeLimit =
    SizeLimit { what: "places for so small a ball on one piece", most: 8_000_000 };
/// In metres. Products of a few such numbers stay finite in f64.
pub const COORDINATE: f64 = 1e15;

impl SizeLimit {
    pub fn check(&self, count: u64) -> Result<()> {
        let Self { what, most } = *self;
        if count <= most { Ok(()) } else { Err(Cause::PastLimit { what, count, most }.into()) }
    }

    /// For a parser that stops at the limit, and so has no count.
    pub fn passed(&self) -> Error {
        Cause::PastLimit { what: self.what, count: self.most + 1, most: self.most }.into()
    }
}

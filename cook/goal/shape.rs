//! The kinds of collider that can be asked for, and the settings that contradict each other over that.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShapeChoice {
    #[default]
    Auto,
    Mesh,
    Convex,
    Primitive,
    Track,
    Bones,
}

impl ShapeChoice {
    pub fn is_mesh(self) -> bool {
        matches!(self, Self::Mesh | Self::Track)
    }

    pub fn is_convex(self) -> bool {
        matches!(self, Self::Convex | Self::Primitive)
    }
}

/// A setting that is set, and that implies a mesh or convex parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShapeKey {
    Shape(ShapeChoice),
    Hulls,
    Enclose,
    Triangles,
    Merge,
}

impl ShapeKey {
    /// Whether it is dropped where a later rule or the command line sets `above`.
    pub fn gives_way_to(self, above: Self) -> bool {
        // Side by side those two agree: the static art is merged, and the rest gets the parts.
        self.contradicts(above)
            || (self == Self::Merge && matches!(above, Self::Hulls | Self::Enclose))
    }

    /// Whether it is an error to ask for both at once.
    pub(super) fn contradicts(self, other: Self) -> bool {
        (self.implies_mesh() && other.implies_convex())
            || (other.implies_mesh() && self.implies_convex())
    }

    pub(super) fn implies_mesh(self) -> bool {
        matches!(self, Self::Triangles) || matches!(self, Self::Shape(shape) if shape.is_mesh())
    }

    fn implies_convex(self) -> bool {
        matches!(self, Self::Hulls | Self::Enclose)
            || matches!(self, Self::Shape(shape) if shape.is_convex())
    }
}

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
    Spheres,
    Enclose,
    Triangles,
    Merge,
}

impl ShapeKey {
    /// Whether it is dropped where a later rule or the command line sets `above`.
    pub fn gives_way_to(self, above: Self) -> bool {
        // Side by side those two agree: the static art is merged, and the rest gets the parts.
        let ends_merge =
            self == Self::Merge && matches!(above, Self::Hulls | Self::Spheres | Self::Enclose);
        self.contradicts(above) || self.rivals(above) || ends_merge
    }

    /// Whether one asks for spheres, and the other for convex parts that are not.
    pub(super) fn rivals(self, other: Self) -> bool {
        let is_other_part = |key: Self| {
            matches!(key, Self::Hulls | Self::Shape(ShapeChoice::Convex | ShapeChoice::Bones))
        };
        (self == Self::Spheres && is_other_part(other))
            || (other == Self::Spheres && is_other_part(self))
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
        matches!(self, Self::Hulls | Self::Spheres | Self::Enclose)
            || matches!(self, Self::Shape(shape) if shape.is_convex())
    }
}

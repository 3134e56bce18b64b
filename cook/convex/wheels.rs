//! Cylinders for art that is meant to roll. A hull of a wheel has corners, over which a vehicle bumps.

use std::f64::consts::PI;

use forge_geometry::fitting::{Placed, enclosing_about_y, likely_frames, seen_in};
use forge_geometry::{Art, Primitive, each_axis_up, reduced_hull};
use glam::{DMat3, DVec3, Vec3Swizzles};

use super::form::Form;

/// A wheel's cylinder has at most this many times the volume of its hull. A prism of six sides has 1.21, a round tyre
/// about 1.25, and a box 1.57.
const LOOSEST: f64 = 1.35;
/// Of the radius: art that reaches this far from the axis is a tyre, and the rest a hub or an axle.
const TYRE_SHARE: f64 = 0.7;
/// Enough to find the axis by.
const HULL_VERTICES: usize = 256;

/// One for each tyre on the art's axle. `None` if it is not round.
pub fn wheels(art: &Art) -> Option<Vec<Form>> {
    let faces = art.surface.triangles();
    let corners = Vec::from_iter(faces.iter().flat_map(|face| face.0));
    let (hull, _) = reduced_hull(&corners, HULL_VERTICES, 1e-5 * art.surface.bounds().diagonal())?;
    let around = |frame: DMat3| {
        let [.., (volume, cylinder, centre)] =
            enclosing_about_y(&Vec::from_iter(seen_in(&hull.vertices, frame)), 0.0);
        (PI * volume, cylinder.half_extents().x, frame, centre)
    };
    let cylinders = likely_frames(&hull).into_iter().flat_map(each_axis_up).map(around);
    let tightest = cylinders.reduce(|a, b| if b.0 < 0.999 * a.0 { b } else { a });
    let (_, radius, frame, centre) =
        tightest.filter(|(volume, ..)| *volume < LOOSEST * hull.volume())?;

    let mut spans = Vec::new();
    for face in faces {
        let seen = face.0.map(|corner| frame.transpose() * corner - centre);
        let outer = seen
            .into_iter()
            .filter(|at| at.xz().length() > TYRE_SHARE * radius)
            .map(|at| (at.y, at.y));
        spans.extend(outer.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))));
    }
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The grooves of a tread do not part a tyre.
    spans.dedup_by(|next, tyre| {
        let is_same = next.0 < tyre.1 + 0.2 * radius;
        tyre.1 = if is_same { tyre.1.max(next.1) } else { tyre.1 };
        is_same
    });

    let cylinder = |(low, high): (f64, f64)| {
        let primitive = Primitive::Cylinder {
            height: (high - low).max(0.01 * radius),
            radius_bottom: radius,
            radius_top: radius,
        };
        Form::of_primitive(
            Placed::new(primitive, frame, centre + DVec3::Y * low.midpoint(high)),
            false,
        )
    };
    Some(spans.into_iter().map(cylinder).collect())
}

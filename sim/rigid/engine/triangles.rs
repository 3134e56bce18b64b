//! The triangles of meshes and planes, cut to the size of the shape that meets them.
//!
//! GJK and EPA lose as many digits as one of their shapes is larger than the other. In f32, a coin on a
//! triangle of 100 m would have none left.

use forge_geometry::{Aabb, Triangle};
use glam::{DAffine3, DVec3};

use super::convex::{Convex, Core};
use super::math::vector;

pub fn moved_triangle(corners: [DVec3; 3], by: &DAffine3) -> Convex {
    Convex::sharp(Core::Triangle(corners.map(|corner| vector(by.transform_point3(corner)))))
}

/// A triangle in the plane y = 0 that covers all of it that lies under `region`.
pub fn triangle_under(region: Aabb) -> [DVec3; 3] {
    let centre = region.centre().with_y(0.0);
    [(-2.0, -1.0), (0.0, 2.0), (2.0, -1.0)]
        .map(|(x, z)| centre + DVec3::new(x, 0.0, z) * region.diagonal())
}

/// A similar triangle inside the given one, which holds all of it that is near `region`. Each side is moved in until it
/// is a diagonal from the region's centre. `None` if nothing is left.
pub fn trimmed(triangle: Triangle, region: Aabb) -> Option<[DVec3; 3]> {
    let corners = triangle.0;
    let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
    // The least barycentric coordinate of each corner, within that distance.
    let least = DVec3::from([0, 1, 2].map(|corner| {
        let [from, to] = [1, 2].map(|next| corners[(corner + next) % 3]);
        let gradient = normal.cross(to - from) / normal.length_squared();
        let at_centre = gradient.dot(region.centre() - from);
        (at_centre - gradient.length() * region.diagonal()).max(0.0)
    }));
    let scale = 1.0 - least.element_sum();
    let offset = corners[0] * least.x + corners[1] * least.y + corners[2] * least.z;
    (scale > 0.0).then(|| corners.map(|corner| offset + corner * scale))
}

//! One view of the report's 3D picture.

use forge_asset::Shape;
use forge_asset::measure::Collision;
use forge_geometry::{Surface, Triangle};
use glam::DAffine3;
use serde::Serialize;

use super::paint::Brush;
use super::soup::{MOST_TRIANGLES, Soup};

/// The colours span the worst error, within these many budgets.
const SCALE_BUDGETS: [f64; 2] = [3.0, 100.0];
/// Round shapes are cut as for a budget of this many times the scale, which is to 4% of the scale.
const COARSENING: f64 = 10.0;

#[derive(Default, Serialize)]
pub struct Stage {
    pub label: String,
    /// The error, in metres, that gets the strongest colour.
    pub scale: f64,
    /// The same in budgets, where those differ from place to place.
    #[serde(rename = "scaleInBudgets")]
    pub scale_in_budgets: Option<f64>,
    /// Why nothing is painted, for the key.
    pub unpainted: &'static str,
    pub art: Soup,
    pub collider: Soup,
    pub outline: Soup,
    pub hulls: Hulls,
    /// For each bone of the picture's figure: the columns of the matrix that moves it from its rest.
    pub pose: Vec<[f32; 12]>,
}

/// The convex shapes, to be told apart by colour.
#[derive(Clone, Default, Serialize)]
pub struct Hulls {
    count: usize,
    /// The triangles of each, for as many as a soup has room for.
    sizes: Vec<usize>,
    soup: Soup,
}

/// Colliders in world space, cut finely enough for a scale of colours.
pub struct Drawn {
    pub scale: f64,
    pub collision: Collision,
    hulls: Hulls,
}

impl Drawn {
    pub fn new(shapes: &[(&Shape, DAffine3)], worst: f64, budget: f64) -> Self {
        let scale = worst.clamp(SCALE_BUDGETS[0] * budget, SCALE_BUDGETS[1] * budget);
        let collision = Collision::of(shapes.iter().copied(), COARSENING * scale);
        Self { scale, collision, hulls: Hulls::of(shapes) }
    }

    /// The brushes give the error on the art and on the colliders, as a share of the scale.
    pub fn painted(&self, art: &Surface, [on_art, on_colliders]: [Brush; 2]) -> Stage {
        let colliders = self.collision.surface().triangles();
        Stage {
            scale: self.scale,
            art: Soup::of(art.triangles(), Some(on_art)),
            collider: Soup::of(colliders, Some(on_colliders)),
            outline: Soup::of(colliders, None),
            hulls: self.hulls.clone(),
            ..Stage::default()
        }
    }
}

impl Hulls {
    fn of(shapes: &[(&Shape, DAffine3)]) -> Self {
        let is_convex = |shape: &Shape| matches!(shape, Shape::Hull(_) | Shape::Primitive(_));
        let convex = shapes.iter().copied().filter(|(shape, _)| is_convex(shape));
        let mut triangles: Vec<Triangle> = Vec::new();
        let mut sizes = Vec::new();
        for (shape, world) in convex.clone() {
            // Nothing is measured on these, so a round one is cut by its own size.
            let size = shape.bounds().transformed(world).diagonal();
            let collision = Collision::of([(shape, world)], size / 2.0);
            let own = collision.surface().triangles();
            if triangles.len() + own.len() > MOST_TRIANGLES {
                break;
            }
            triangles.extend(own);
            sizes.push(own.len());
        }
        Self { count: convex.count(), sizes, soup: Soup::of(&triangles, None) }
    }
}

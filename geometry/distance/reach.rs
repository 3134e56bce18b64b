//! The space that a ball can get into: where a convex shape may not stand.

use glam::DVec3;

use crate::Art;

/// A ball that is wedged between faces this many times over does not fit there.
const MOST_PUSHES: usize = 24;

/// In radii: a ball that comes this near to a point touches it.
const TOUCH: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Reach<'a> {
    art: &'a Art,
    ball: f64,
    tolerance: f64,
    /// A point that is nearer than this to the ball's centre is reached.
    within: f64,
}

impl<'a> Reach<'a> {
    /// A ball that covers a point by no more than half the tolerance is not hindered by it.
    pub fn new(art: &'a Art, ball: f64, tolerance: f64) -> Self {
        Self { art, ball, tolerance, within: ball - tolerance.min(ball) / 2.0 }
    }

    /// For points of the art itself, which no ball covers.
    pub fn by_touch(self) -> Self {
        Self { within: (1.0 + TOUCH) * self.ball, ..self }
    }

    /// How far apart the points are at which it is tried: no farther than the width of a hole into which
    /// the ball dips by an eighth of the tolerance.
    pub fn spacing(&self) -> f64 {
        (self.ball * self.tolerance).sqrt().clamp(self.ball / 16.0, self.ball / 4.0)
    }

    /// Whether a ball that is clear of the art can cover `point`. One is tried on the point, and one
    /// in front of it, and each is pushed out of the art.
    pub fn covers(&self, point: DVec3, normal: DVec3) -> bool {
        let within = self.within;
        [0.0, 0.9 * within].into_iter().any(|lead| {
            let (mut centre, mut hint) = (point + normal * lead, 0);
            for _ in 0..MOST_PUSHES {
                let nearest = self.art.surface.nearest(centre, hint);
                if nearest.distance >= 0.999 * self.ball {
                    return centre.distance(point) < within && !self.art.solid().contains(centre);
                }
                let away = (centre - nearest.point).normalize_or(normal);
                (centre, hint) = (nearest.point + away * self.ball, nearest.slot);
            }
            false
        })
    }
}

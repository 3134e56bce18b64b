//! A walker in some scenery: where it finds footing, how much room it has there, and whether it can walk on.

use glam::{DVec3, I8Vec3, I64Vec3};

use super::scenery::Scenery;
use crate::Walker;

/// In radii: the length of one stride of a walk. A post between two is missed by 0.2% of the radius.
const STRIDE: f64 = 0.125;
/// A walk goes this many strides each way, which is the walker's width.
const STRIDES: usize = 16;
/// In radii: a passage with less to spare counts as closed. It covers what a stride misses.
const LEAST_SPARE: f64 = 0.003;
/// In radii: how far from its axis the walker looks for ground, where that is over a crack or a bevel.
const FOOT: f64 = 0.33;
/// These find the middle of a passage to a thousandth of the radius.
const BISECTIONS: usize = 9;
/// In squares of the radius: scenery with less floor than this at its lowest level has no ground.
const LEAST_GROUND: f64 = 16.0;

#[derive(Clone, Copy)]
pub struct Course<'a> {
    pub scenery: &'a Scenery,
    pub walker: Walker,
    /// The height of the ground that scenery without its own stands on, as one piece of a kit does.
    bedrock: Option<f64>,
    /// The walker follows a way that was found in other scenery, and keeps its height where this has no floor.
    is_guided: bool,
    /// The clearance with which it gets by.
    enough: f64,
    floor_cosine: f64,
    floor_gradient: f64,
}

/// The walker, standing.
#[derive(Clone, Copy)]
pub struct Stance {
    pub foot: DVec3,
    /// From its axis to the nearest obstacle, or else as far as was looked.
    pub clearance: f64,
    /// The point of that obstacle, and its item.
    pub contact: Option<(DVec3, usize)>,
}

impl Stance {
    /// The level direction in which the clearance grows. `None` under a ceiling, and in the open.
    pub fn away(&self) -> Option<DVec3> {
        let (contact, _) = self.contact?;
        level((self.foot - contact).with_y(0.0) / self.clearance.max(f64::MIN_POSITIVE))
    }
}

/// A cell of a grid as fine as the radius, and roughly a line through it. Several obstacles lead to one, and a walk is dear.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Way(I64Vec3, I8Vec3);

/// The level part of a unit vector, normalised. `None` within 6° of the vertical.
pub fn level(direction: DVec3) -> Option<DVec3> {
    Some(direction.with_y(0.0)).filter(|level| level.length() > 0.1)?.try_normalize()
}

impl<'a> Course<'a> {
    pub fn new(scenery: &'a Scenery, walker: Walker) -> Self {
        let mut course = Self {
            scenery,
            walker,
            bedrock: None,
            is_guided: false,
            enough: (1.0 + LEAST_SPARE) * walker.radius,
            floor_cosine: walker.floor_cosine(),
            floor_gradient: walker.floor_gradient(),
        };
        course.bedrock = (!course.has_ground()).then(|| scenery.bounds().min.y);
        course
    }

    /// For trying this one's ways in other scenery.
    pub fn guided_through(self, scenery: &'a Scenery) -> Self {
        Self { scenery, is_guided: true, enough: (1.0 - LEAST_SPARE) * self.walker.radius, ..self }
    }

    /// For finding ways in other scenery, which stands on the same ground.
    pub fn through(self, scenery: &'a Scenery) -> Self {
        Self { scenery, ..self }
    }

    /// For a walker that gets by although it sinks into obstacles by `depth`.
    pub fn sinking_by(self, depth: f64) -> Self {
        Self { enough: self.enough - depth, ..self }
    }

    fn has_ground(&self) -> bool {
        let Walker { radius, step, .. } = self.walker;
        let highest = self.scenery.bounds().min.y + step.max(radius);
        let mut area = 0.0;
        (0..self.scenery.count()).any(|item| {
            let (mesh, world) = self.scenery.placed(item);
            let is_low = self.scenery.bounds_of(item).min.y <= highest;
            let low = is_low.then(|| mesh.placed(world)).into_iter().flatten();
            let floors =
                low.filter(|it| it.bounds().min.y <= highest && self.is_floor(it.normal()));
            area += floors.map(|floor| floor.area()).sum::<f64>();
            area >= LEAST_GROUND * radius * radius
        })
    }

    pub fn is_floor(&self, normal: DVec3) -> bool {
        normal.y >= self.floor_cosine
    }

    /// The clearance with which the walker gets by.
    pub fn enough(&self) -> f64 {
        self.enough
    }

    /// The heights of the floors at a point, between two heights.
    pub fn floors(&self, at: DVec3, [low, high]: [f64; 2]) -> Vec<f64> {
        let rounding = LEAST_SPARE * self.walker.radius;
        let heights = [low - rounding, high + rounding];
        let hits = self.scenery.column(at, heights).into_iter();
        let floors = hits.filter(|hit| self.is_floor(hit.normal)).map(|hit| hit.point.y);
        floors.chain(self.bedrock.filter(|it| (heights[0]..=heights[1]).contains(it))).collect()
    }

    /// The height of the floor that a walker at `at` steps onto.
    fn footing(&self, at: DVec3, from: f64) -> Option<f64> {
        let Walker { radius, step, .. } = self.walker;
        let climb = if self.is_guided { radius } else { from * self.floor_gradient };
        let reach = step.max(climb) + LEAST_SPARE * radius;
        let offsets = [DVec3::ZERO, DVec3::X, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Z];
        let floor = |offset: DVec3| {
            let top = self.scenery.top(at + offset * (FOOT * radius), reach)?;
            self.is_floor(top.normal).then_some(top.point.y)
        };
        let found = offsets.into_iter().find_map(floor);
        // The floor that the way was found on holds the foot up here too, even if something stands over its edge.
        let is_held =
            |offset: DVec3| !self.floors(at + offset * (FOOT * radius), [at.y; 2]).is_empty();
        let sinks = found.is_some_and(|height| height < at.y - LEAST_SPARE * radius);
        if self.is_guided && sinks && offsets.into_iter().any(is_held) {
            return Some(at.y);
        }
        let bedrock = self.bedrock.filter(|height| (height - at.y).abs() <= reach);
        let keeps_height = || self.is_guided || self.is_beyond_level(at + DVec3::Y * reach);
        found.or(bedrock).or_else(|| keeps_height().then_some(at.y))
    }

    /// Whether nothing at all lies under the point. A door that leads there opens onto the next part of the game.
    pub fn is_beyond_level(&self, at: DVec3) -> bool {
        let below = self.scenery.bounds().min.y - self.walker.radius;
        self.bedrock.is_none() && self.scenery.column(at, [below, at.y]).is_empty()
    }

    /// On the floor at `at`, which is a level distance `from` a point at the same height that was on one.
    /// Obstacles are looked for within `sight`.
    pub fn stand(&self, at: DVec3, from: f64, sight: f64) -> Option<Stance> {
        Some(self.room_at(at.with_y(self.footing(at, from)?), sight))
    }

    /// As [`Self::stand`], whether or not there is a floor at `foot`.
    pub fn room_at(&self, foot: DVec3, sight: f64) -> Stance {
        let rounding = LEAST_SPARE * self.walker.radius;
        let is_obstacle = |point: DVec3| {
            let slope = (point - foot).with_y(0.0).length() * self.floor_gradient;
            point.y - foot.y > self.walker.step.max(slope) + rounding
        };
        let nearest = self.scenery.nearest(
            self.walker.axis(foot),
            sight,
            foot.y + self.walker.step,
            is_obstacle,
        );
        Stance {
            foot,
            clearance: nearest.map_or(sight, |(_, distance, _)| distance),
            contact: nearest.map(|(point, _, item)| (point, item)),
        }
    }

    /// The most room within `reach` of `start` along `across`, or the first that is `enough`.
    pub fn widest(&self, start: Stance, across: DVec3, reach: f64, enough: f64) -> Stance {
        let slope = start.away().map_or(0.0, |away| away.dot(across));
        // With an obstacle overhead or straight ahead, either side may be the better.
        let sides: &[f64] = match slope {
            0.3.. => &[1.0],
            ..=-0.3 => &[-1.0],
            _ => &[1.0, -1.0],
        };
        let mut best = start;
        for side in sides {
            if best.clearance < enough {
                let found = self.climb(start, across * *side, reach, enough);
                best = if found.clearance > best.clearance { found } else { best };
            }
        }
        best
    }

    /// Sidesteps until an obstacle on the far side is the nearest, and bisects the last sidestep.
    fn climb(&self, start: Stance, direction: DVec3, reach: f64, enough: f64) -> Stance {
        let mut best = start;
        let mut behind = start;
        let mut left = reach;
        let mut sidestep = self.walker.radius / 2.0;
        let mut halvings = 0;
        while best.clearance < enough && left > 0.0 && halvings <= BISECTIONS {
            let length = sidestep.min(left);
            let next = self.stand(behind.foot + direction * length, length, enough);
            best = next.filter(|next| next.clearance > best.clearance).unwrap_or(best);
            let is_past = |next: &Stance| next.away().is_some_and(|it| it.dot(direction) < -0.3);
            let onward = next.filter(|next| !is_past(next));
            if let Some(next) = onward {
                behind = next;
                left -= length;
            }
            if onward.is_none() || halvings > 0 {
                sidestep = length / 2.0;
                halvings += 1;
            }
        }
        best
    }

    /// The stances of a walk through `start`, as far as the walker's width each way along `heading`. It
    /// slides along what it meets. `None` if either way is shut.
    pub fn walk_through(&self, start: Stance, heading: DVec3) -> Option<Vec<Stance>> {
        let stride = STRIDE * self.walker.radius;
        let across = heading.cross(DVec3::Y);
        let enough = self.enough();
        let mut walk = vec![start];
        let mut ends = [start; 2];
        // Both ways in turn, since most walks that fail do so early.
        for _ in 0..STRIDES {
            for (end, side) in ends.iter_mut().zip([1.0, -1.0]) {
                let ahead = self.stand(end.foot + heading * (side * stride), stride, enough)?;
                *end = self.widest(ahead, across, 2.0 * stride, enough);
                if end.clearance < enough {
                    return None;
                }
                walk.push(*end);
            }
        }
        Some(walk)
    }

    pub fn way(&self, foot: DVec3, heading: DVec3) -> Way {
        Way(
            (foot / self.walker.radius).floor().as_i64vec3(),
            (1.3 * heading).abs().round().as_i8vec3(),
        )
    }

    /// Those that need no walk of their own after this one. They are along its middle, so that it goes on past each.
    pub fn ways_of(&self, walk: &[Stance], heading: DVec3) -> impl Iterator<Item = Way> {
        walk[..=STRIDES].iter().map(move |stance| self.way(stance.foot, heading))
    }

    /// Whether some stance of a walk has an obstacle within `sight` on either hand, as one in a doorway does.
    pub fn is_flanked(&self, walk: &[Stance], across: DVec3, sight: f64) -> bool {
        let has_wall = |stance: &Stance, side: f64| {
            let [low, high] = self.walker.axis(stance.foot);
            let beside = low.midpoint(high);
            let ray = [beside, beside + across * (side * sight)];
            let steps = (sight / self.walker.radius).ceil() as u32;
            (1..=steps).map(|step| ray[0].lerp(ray[1], f64::from(step) / f64::from(steps))).any(
                |at| {
                    self.scenery
                        .nearest([at, at], self.walker.radius / 2.0, f64::MIN, |_| true)
                        .is_some()
                },
            )
        };
        walk.iter().any(|stance| has_wall(stance, 1.0) && has_wall(stance, -1.0))
    }

    /// Where the walker comes to stand if it is put at `foot` and pushed out of what it overlaps.
    pub fn settle(&self, foot: DVec3, away: DVec3) -> Option<Stance> {
        let enough = self.enough();
        let start = self.stand(foot, 0.0, enough)?;
        let stance = self.widest(start, start.away().unwrap_or(away), self.walker.radius, enough);
        (stance.clearance >= enough).then_some(stance)
    }
}

//! The places where a ball can roll, and what ends them.
//!
//! In: a surface. Out: a graph with a *cell* for each rest that is a floor, linked to the four beside it.
//! It is like the layered heightfield from which Recast builds navigation meshes, but its heights are
//! those of the ball's centre. That is configuration space, so the ball is a point from here on.

use forge_geometry::{Art, Surface, UnionFind, creases};
use glam::{DVec3, IVec2, Vec3Swizzles, dvec3};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::drop_cutter::{Column, Grid, Rest};
use crate::error::Result;
use crate::limits;

/// Columns to the ball's radius. The cost grows as its square; a lane with less play than a column's
/// width may be missed.
const DENSITY: usize = 3;
/// In columns: 1 less the golden ratio's inverse. Kits are drawn on round numbers, and no column should
/// lie on an edge.
const GRID_OFFSET: f64 = 0.382;
/// The cosine of 44°: a bend of 45° is the foot of a wall, as in `section`.
const SHARPEST_BEND: f64 = 0.72;
/// In radii of the ball: floors with a step of up to this between them are one.
const HIGHEST_STEP: f64 = 0.05;
/// In radii of the ball: a lower rise is no wall.
pub const LOWEST_WALL: f64 = 0.15;
/// In radii of the ball: from a drop of this much it falls.
const LEAST_FALL: f64 = 0.5;
/// In columns: cells that drop the ball this near to each other belong to one opening.
const OPENING_GAP: u32 = 2;
/// Art with more columns than this, at about 450 bytes each, is first asked whether it is open ground.
const MANY_COLUMNS: f64 = 250_000.0;
/// In radii of the ball: open ground has more area than this for each length of sharp edge. A lane between
/// solid walls would have to be 64 radii wide.
const OPEN_WIDTH: f64 = 8.0;

/// The four sides of a cell, in turn.
const STEPS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

pub struct Floor {
    pub ball: f64,
    /// From one column to the next.
    pub pitch: f64,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    pub column: IVec2,
    pub rest: Rest,
    /// Whether it is the highest rest of its column.
    pub is_under_sky: bool,
    /// For each side.
    pub beside: [Beside; 4],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Beside {
    /// With its cell.
    Floor(usize),
    /// With the height of the ball's centre on top of it.
    Wall(f64),
    /// The ball falls.
    Open,
    /// It rises or drops only a little, as along an edge.
    Uneven,
}

/// One column.
struct Levels {
    rests: Column,
    /// For each rest, its cell if it is a floor.
    cells: SmallVec<[Option<usize>; 1]>,
}

impl Floor {
    /// `ground` is the art, with any lids. No floor is inside the art's solid, and open ground, which has no lane, gets no cells.
    pub fn of(ground: &Surface, art: &Art, ball: f64) -> Result<Self> {
        let pitch = ball / DENSITY as f64;
        let bounds = ground.bounds().grown(ball);
        let plan_area: f64 =
            ground.triangles().iter().map(|t| t.scaled_normal().y.abs() / 2.0).sum();
        let margin_area = 4.0 * ball * bounds.size().xz().element_sum();
        let column_count = (plan_area + margin_area) / (pitch * pitch);
        let mut floor = Self { ball, pitch, cells: Vec::new() };
        if column_count > MANY_COLUMNS && plan_area > OPEN_WIDTH * ball * sharp_length(ground) {
            return Ok(floor);
        }
        limits::TRACK_CELLS.check(column_count as u64)?;

        let grid = Grid { art: ground, ball, origin: bounds.min.xz() + GRID_OFFSET * pitch, pitch };
        let last_column = (bounds.size().xz() / pitch).as_ivec2();
        let slots: Vec<usize> = (0..ground.triangles().len()).collect();
        let mut columns = FxHashMap::<IVec2, Levels>::default();
        grid.visit([IVec2::ZERO, last_column], &slots, &mut |column, rests| {
            columns.insert(column, floor.add_cells(art, column, rests));
        });

        for cell in &mut floor.cells {
            cell.beside = STEPS.map(|step| {
                let column_at = |index: usize| cell.column + step * (index as i32 + 1);
                let ahead = std::array::from_fn(|index| columns.get(&column_at(index)));
                classify_side(&cell.rest, ahead, ball)
            });
        }
        Ok(floor)
    }

    /// Their sides are yet to be classified.
    fn add_cells(&mut self, art: &Art, column: IVec2, rests: Column) -> Levels {
        let mut cells = SmallVec::new();
        for (level, &rest) in rests.iter().enumerate() {
            let is_under_sky = level + 1 == rests.len();
            let is_floor = rest.is_floor && (is_under_sky || !art.solid().contains(rest.centre));
            cells.push(is_floor.then_some(self.cells.len()));
            if is_floor {
                self.cells.push(Cell { column, rest, is_under_sky, beside: [Beside::Open; 4] });
            }
        }
        Levels { rests, cells }
    }

    /// From a column to the next on that side.
    pub fn step(&self, side: usize) -> DVec3 {
        dvec3(STEPS[side].x.into(), 0.0, STEPS[side].y.into()) * self.pitch
    }

    /// The cells that a ball reaches in one step, diagonals included.
    pub fn neighbours(&self, cell: usize) -> impl Iterator<Item = usize> {
        let toward = |cell: usize, side: usize| match self.cells[cell].beside[side % 4] {
            Beside::Floor(next) => Some(next),
            _ => None,
        };
        (0..4).flat_map(move |side| {
            let round_corner = |first, second| toward(toward(cell, first)?, second);
            let diagonal = round_corner(side, side + 1).or_else(|| round_corner(side + 1, side));
            toward(cell, side).into_iter().chain(diagonal)
        })
    }

    /// The connected components, each with its cells in ascending order.
    pub fn regions(&self) -> Vec<Vec<usize>> {
        let mut sets = UnionFind::new(self.cells.len());
        for cell in 0..self.cells.len() {
            self.neighbours(cell).for_each(|other| sets.join(cell, other));
        }
        sets.groups()
    }

    /// The cells of a region from which the ball can fall, in unbroken stretches.
    pub fn openings(&self, region: &[usize]) -> Vec<Vec<usize>> {
        let is_open = |cell: &usize| self.cells[*cell].beside.contains(&Beside::Open);
        let open: Vec<usize> = region.iter().copied().filter(is_open).collect();
        let mut sets = UnionFind::new(open.len());
        for (index, &cell) in open.iter().enumerate() {
            let within_two_steps =
                self.neighbours(cell).flat_map(|next| self.neighbours(next).chain([next]));
            for other in within_two_steps {
                if let Ok(other_index) = open.binary_search(&other)
                    && self.fall_together(cell, other)
                {
                    sets.join(index, other_index);
                }
            }
        }
        sets.groups().iter().map(|group| group.iter().map(|&index| open[index]).collect()).collect()
    }

    /// The two ends of a short piece are near each other, but fall different ways.
    fn fall_together(&self, first: usize, second: usize) -> bool {
        let falls_into = |cell: usize| {
            let Cell { column, beside, .. } = self.cells[cell];
            let sides = (0..4).filter(move |&side| beside[side] == Beside::Open);
            sides.map(move |side| column + STEPS[side])
        };
        falls_into(first)
            .any(|a| falls_into(second).any(|b| a.chebyshev_distance(b) <= OPENING_GAP))
    }
}

fn sharp_length(art: &Surface) -> f64 {
    creases(art.triangles()).filter(|crease| crease.is_sharp).map(|crease| crease.length()).sum()
}

/// What a ball that went straight on along its floor's plane would be in, or over, in another column.
struct Encounter<'a> {
    rest: &'a Rest,
    cell: Option<usize>,
    /// How far the rest is over the plane.
    rise: f64,
}

impl Levels {
    fn encounter(&self, from: &Rest) -> Option<Encounter<'_>> {
        let step = (self.rests.first()?.centre - from.centre).xz();
        let height = from.centre.y - from.normal.xz().dot(step) / from.normal.y;
        let level = self.rests.iter().rposition(|rest| rest.underside < height)?;
        let rest = &self.rests[level];
        Some(Encounter { rest, cell: self.cells[level], rise: rest.centre.y - height })
    }
}

/// By the columns ahead of `from`, which span the ball's radius.
fn classify_side(from: &Rest, ahead: [Option<&Levels>; DENSITY], ball: f64) -> Beside {
    let encounters = ahead.map(|levels| levels?.encounter(from));
    if let Some(Encounter { rest, cell: Some(cell), .. }) = encounters[0]
        && is_continuous(from, rest, ball)
    {
        return Beside::Floor(cell);
    }
    for encounter in encounters {
        let Some(Encounter { rest, rise, .. }) = encounter else { return Beside::Open };
        // On an edge the plane is the ball's tangent and no floor's, so the rise must be real as well.
        let is_higher = rest.centre.y > from.centre.y + LOWEST_WALL * ball;
        if rise > LOWEST_WALL * ball && (from.is_on_face || is_higher) {
            return Beside::Wall(rest.centre.y);
        }
        let is_carried = rise > -LEAST_FALL * ball;
        if !is_carried {
            return Beside::Open;
        }
    }
    Beside::Uneven
}

/// Whether the floors under two neighbouring rests meet between them, in a gentle bend. If they do,
/// the way from one rest to the other runs over the one's plane and under the other's.
fn is_continuous(from: &Rest, to: &Rest, ball: f64) -> bool {
    let [a, b] = [from.normal, to.normal].map(|normal| normal.dot(to.centre - from.centre));
    let planes_meet = a.min(b) <= HIGHEST_STEP * ball && a.max(b) >= -HIGHEST_STEP * ball;
    planes_meet && from.normal.dot(to.normal) >= SHARPEST_BEND
}

//! Axis-aligned boxes.

use glam::{DAffine3, DVec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl Aabb {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::including)
    }

    #[inline]
    pub fn including(self, point: DVec3) -> Self {
        self.union(Self { min: point, max: point })
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    #[inline]
    pub fn centre(&self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    #[inline]
    pub fn size(&self) -> DVec3 {
        (self.max - self.min).max(DVec3::ZERO)
    }

    /// The box round this one after it has been moved.
    #[inline]
    pub fn transformed(&self, by: DAffine3) -> Self {
        if *self == Self::EMPTY {
            return Self::EMPTY;
        }
        let (centre, half) =
            (by.transform_point3(self.centre()), by.matrix3.abs() * (self.size() / 2.0));
        Self { min: centre - half, max: centre + half }
    }

    pub fn diagonal(&self) -> f64 {
        self.size().length()
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    #[inline(always)]
    pub fn distance_squared(&self, point: DVec3) -> f64 {
        (self.min - point).max(point - self.max).max(DVec3::ZERO).length_squared()
    }
}

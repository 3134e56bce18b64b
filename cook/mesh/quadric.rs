//! Quadric error metrics (Garland and Heckbert 1997). They order collapses and place vertices; they
//! bound nothing.

use std::ops::Add;

use glam::{DMat3, DVec3, dvec3};

/// The weighted sum of squared distances to some planes: `xᵀAx − 2bᵀx + c`.
#[derive(Clone, Copy, Default)]
pub struct Quadric {
    /// A's diagonal, then its xy, yz and zx.
    squares: DVec3,
    products: DVec3,
    b: DVec3,
    c: f64,
    weight: f64,
}

impl Quadric {
    pub fn of_plane(point: DVec3, normal: DVec3, weight: f64) -> Self {
        let (offset, weighted) = (normal.dot(point), normal * weight);
        Self {
            squares: weighted * normal,
            products: weighted * dvec3(normal.y, normal.z, normal.x),
            b: weighted * offset,
            c: weight * offset * offset,
            weight,
        }
    }

    pub fn mean_square(&self, point: DVec3) -> f64 {
        let cross_terms = self.products.dot(point * dvec3(point.y, point.z, point.x));
        let sum =
            self.squares.dot(point * point) + 2.0 * (cross_terms - self.b.dot(point)) + self.c;
        (sum / self.weight).max(0.0)
    }

    /// The best point, held to `near` in the directions that the planes leave free.
    pub fn minimum(&self, near: DVec3) -> DVec3 {
        let pull = 1e-4 * self.weight;
        let (d, p) = (self.squares + pull, self.products);
        let a = DMat3::from_cols(dvec3(d.x, p.x, p.z), dvec3(p.x, d.y, p.y), dvec3(p.z, p.y, d.z));
        a.try_inverse().map_or(near, |inverse| inverse * (self.b + near * pull))
    }
}

impl Add for Quadric {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            squares: self.squares + other.squares,
            products: self.products + other.products,
            b: self.b + other.b,
            c: self.c + other.c,
            weight: self.weight + other.weight,
        }
    }
}

//! Numbers, vectors and matrices with one lane for each instance. Everything is inlined, so that it is
//! compiled for the instructions that were chosen at run time.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::prelude::*;
use glam::{Affine3A, Vec3};

use super::TINY;

pub trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// Proof that the processor has the instructions.
    type Token: Copy;
    type Mask: Copy;
    const WIDTH: usize;

    fn splat(token: Self::Token, value: f32) -> Self;
    fn load(token: Self::Token, values: &[f32]) -> Self;
    fn store(self, values: &mut [f32]);
    /// `value` in every lane.
    fn of(self, value: f32) -> Self;
    fn root(self) -> Self;
    fn below(self, other: Self) -> Self::Mask;
    fn pick(mask: Self::Mask, yes: Self, no: Self) -> Self;
    fn any(mask: Self::Mask) -> bool;

    #[inline(always)]
    fn at_least(self, least: Self) -> Self {
        Self::pick(least.below(self), self, least)
    }

    #[inline(always)]
    fn unit_range(self) -> Self {
        let share = self.at_least(self.of(0.0));
        Self::pick(share.below(self.of(1.0)), share, self.of(1.0))
    }
}

impl Lanes for f32 {
    type Token = ();
    type Mask = bool;
    const WIDTH: usize = 1;

    #[inline(always)]
    fn splat((): (), value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn load((): (), values: &[f32]) -> Self {
        values[0]
    }

    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        values[0] = self;
    }

    #[inline(always)]
    fn of(self, value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn below(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn pick(mask: bool, yes: Self, no: Self) -> Self {
        if mask { yes } else { no }
    }

    #[inline(always)]
    fn any(mask: bool) -> bool {
        mask
    }
}

/// The processor's widest register of floats.
#[derive(Clone, Copy)]
pub struct Wide<S: Simd>(S::f32s);

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd> $name for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> Lanes for Wide<S> {
    type Token = S;
    type Mask = S::mask32s;
    const WIDTH: usize = <S::f32s as SimdBase<S>>::LEN;

    #[inline(always)]
    fn splat(token: S, value: f32) -> Self {
        Self(S::f32s::splat(token, value))
    }

    #[inline(always)]
    fn load(token: S, values: &[f32]) -> Self {
        Self(S::f32s::from_slice(token, &values[..Self::WIDTH]))
    }

    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        self.0.store_slice(&mut values[..Self::WIDTH]);
    }

    #[inline(always)]
    fn of(self, value: f32) -> Self {
        Self::splat(self.0.token(), value)
    }

    #[inline(always)]
    fn root(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn below(self, other: Self) -> S::mask32s {
        self.0.simd_lt(other.0)
    }

    #[inline(always)]
    fn pick(mask: S::mask32s, yes: Self, no: Self) -> Self {
        Self(mask.select(yes.0, no.0))
    }

    #[inline(always)]
    fn any(mask: S::mask32s) -> bool {
        mask.any_true()
    }
}

#[derive(Clone, Copy)]
pub struct Vector<L>(pub L, pub L, pub L);

impl<L: Lanes> Vector<L> {
    #[inline(always)]
    pub fn splat(token: L::Token, value: impl Into<Vec3>) -> Self {
        let Vec3 { x, y, z } = value.into();
        Self(L::splat(token, x), L::splat(token, y), L::splat(token, z))
    }

    #[inline(always)]
    pub fn pick(mask: L::Mask, yes: Self, no: Self) -> Self {
        Self(L::pick(mask, yes.0, no.0), L::pick(mask, yes.1, no.1), L::pick(mask, yes.2, no.2))
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        let (Self(x, y, z), Self(u, v, w)) = (self, other);
        Self(y * w - v * z, z * u - w * x, x * v - u * y)
    }

    #[inline(always)]
    pub fn with_length(self, length: L) -> Self {
        self * (length / (self.dot(self) + length.of(TINY)).root())
    }
}

impl<L: Lanes> Add for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl<L: Lanes> Sub for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

impl<L: Lanes> Mul<L> for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}

/// An affine matrix.
#[derive(Clone, Copy)]
pub struct Frame<L> {
    pub x: Vector<L>,
    pub y: Vector<L>,
    pub z: Vector<L>,
    pub origin: Vector<L>,
}

impl<L: Lanes> Frame<L> {
    #[inline(always)]
    pub fn vector(&self, v: Vector<L>) -> Vector<L> {
        self.x * v.0 + self.y * v.1 + self.z * v.2
    }

    #[inline(always)]
    pub fn point(&self, point: Vector<L>) -> Vector<L> {
        self.vector(point) + self.origin
    }

    #[inline(always)]
    pub fn child(&self, token: L::Token, local: &Affine3A) -> Self {
        Self {
            x: self.vector(Vector::splat(token, local.x_axis)),
            y: self.vector(Vector::splat(token, local.y_axis)),
            z: self.vector(Vector::splat(token, local.z_axis)),
            origin: self.point(Vector::splat(token, local.translation)),
        }
    }

    /// Turned about its own axes by the unit quaternion (`v`, `w`).
    #[inline(always)]
    pub fn turned(&self, v: Vector<L>, w: L) -> Self {
        let (Vector(x, y, z), Vector(x2, y2, z2), one) = (v, v + v, w.of(1.0));
        let (xx, xy, xz, yy, yz, zz) = (x * x2, x * y2, x * z2, y * y2, y * z2, z * z2);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        Self {
            x: self.vector(Vector(one - (yy + zz), xy + wz, xz - wy)),
            y: self.vector(Vector(xy - wz, one - (xx + zz), yz + wx)),
            z: self.vector(Vector(xz + wy, yz - wx, one - (xx + yy))),
            origin: self.origin,
        }
    }

    /// The inverse transpose times the determinant's size, and one over that size.
    #[inline(always)]
    pub fn cofactors(&self) -> (Self, L) {
        let Self { x, y, z, origin } = *self;
        let volume = x.dot(y.cross(z));
        let sign = L::pick(volume.below(volume.of(0.0)), volume.of(-1.0), volume.of(1.0));
        let rows =
            Self { x: y.cross(z) * sign, y: z.cross(x) * sign, z: x.cross(y) * sign, origin };
        (rows, volume.of(1.0) / (volume * sign + volume.of(TINY)))
    }

    #[inline(always)]
    pub fn local(&self, point: Vector<L>) -> Vector<L> {
        let ((rows, inverse_volume), offset) = (self.cofactors(), point - self.origin);
        Vector(rows.x.dot(offset), rows.y.dot(offset), rows.z.dot(offset)) * inverse_volume
    }
}

//! Numbers, vectors and matrices with one lane for each instance. Everything is inlined, so that it is
//! compiled for the instructions that were chosen at run time.

use std::marker::PhantomData;
use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::prelude::*;
use glam::{Affine3A, Vec3};

/// Keeps a square root or a quotient finite without a branch. In squared metres: it changes no bit of the
/// square of a length over 1 µm.
pub const TINY: f32 = 1e-20;

/// What [`Vector`] needs of its numbers, whatever their precision.
pub trait Arithmetic: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Arithmetic for T {}

/// One f32 for each instance of a block.
pub trait Lanes: Arithmetic + Div<Output = Self> {
    /// Proof that the processor has the instructions.
    type Token: Copy;
    type Mask: Copy;
    const WIDTH: usize;

    fn splat(token: Self::Token, value: f32) -> Self;
    fn load(token: Self::Token, values: &[f32]) -> Self;
    fn store(self, values: &mut [f32]);
    /// `value` in every lane.
    fn constant(self, value: f32) -> Self;
    fn sqrt(self) -> Self;
    fn less_than(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    fn any(mask: Self::Mask) -> bool;
    /// Runs `work`, which must be inlined, with the instructions that `token` stands for.
    fn compiled_for<R>(token: Self::Token, work: impl FnOnce() -> R) -> R;

    #[inline(always)]
    fn at_least(self, least: Self) -> Self {
        Self::select(least.less_than(self), self, least)
    }

    #[inline(always)]
    fn saturate(self) -> Self {
        let share = self.at_least(self.constant(0.0));
        Self::select(share.less_than(self.constant(1.0)), share, self.constant(1.0))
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
    fn constant(self, value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn select(mask: bool, yes: Self, no: Self) -> Self {
        if mask { yes } else { no }
    }

    #[inline(always)]
    fn any(mask: bool) -> bool {
        mask
    }

    #[inline(always)]
    fn compiled_for<R>((): (), work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// A vector of floats: by default the processor's widest register.
#[derive(Clone, Copy)]
pub struct Wide<S: Simd, V = <S as Simd>::f32s>(V, PhantomData<S>);

impl<S: Simd, V> Wide<S, V> {
    #[inline(always)]
    fn of(vector: V) -> Self {
        Self(vector, PhantomData)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd, V: SimdFloat<S, Element = f32>> $name for Wide<S, V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::of(self.0.$method(other.0))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd, V: SimdFloat<S, Element = f32>> Lanes for Wide<S, V> {
    type Token = S;
    type Mask = V::Mask;
    const WIDTH: usize = V::LEN;

    #[inline(always)]
    fn splat(token: S, value: f32) -> Self {
        Self::of(V::splat(token, value))
    }

    #[inline(always)]
    fn load(token: S, values: &[f32]) -> Self {
        Self::of(V::from_slice(token, &values[..Self::WIDTH]))
    }

    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        self.0.store_slice(&mut values[..Self::WIDTH]);
    }

    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::splat(self.0.token(), value)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self::of(self.0.sqrt())
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> V::Mask {
        self.0.simd_lt(other.0)
    }

    #[inline(always)]
    fn select(mask: V::Mask, yes: Self, no: Self) -> Self {
        Self::of(mask.select(yes.0, no.0))
    }

    #[inline(always)]
    fn any(mask: V::Mask) -> bool {
        mask.any_true()
    }

    #[inline(always)]
    fn compiled_for<R>(token: S, work: impl FnOnce() -> R) -> R {
        token.vectorize(work)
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
    pub fn select(mask: L::Mask, yes: Self, no: Self) -> Self {
        Self(
            L::select(mask, yes.0, no.0),
            L::select(mask, yes.1, no.1),
            L::select(mask, yes.2, no.2),
        )
    }

    #[inline(always)]
    pub fn with_length(self, length: L) -> Self {
        self * (length / (self.dot(self) + length.constant(TINY)).sqrt())
    }
}

impl<L: Arithmetic> Vector<L> {
    #[inline(always)]
    pub fn dot(self, other: Self) -> L {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        let Self(x, y, z) = self;
        let Self(u, v, w) = other;
        Self(y * w - v * z, z * u - w * x, x * v - u * y)
    }

    /// The matrix with these columns, times this vector.
    #[inline(always)]
    pub fn through(self, [x, y, z]: [Self; 3]) -> Self {
        x * self.0 + y * self.1 + z * self.2
    }
}

impl<L: Arithmetic> Add for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl<L: Arithmetic> Sub for Vector<L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

impl<L: Arithmetic> Mul<L> for Vector<L> {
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
    pub fn splat(token: L::Token, matrix: &Affine3A) -> Self {
        Self {
            x: Vector::splat(token, matrix.x_axis),
            y: Vector::splat(token, matrix.y_axis),
            z: Vector::splat(token, matrix.z_axis),
            origin: Vector::splat(token, matrix.translation),
        }
    }
    #[inline(always)]
    pub fn vector(&self, v: Vector<L>) -> Vector<L> {
        v.through([self.x, self.y, self.z])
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
        let one = w.constant(1.0);
        let twice = v + v;
        // Each is twice the product that it names, as in glam's `Mat3A::from_quat`.
        let Vector(xx, xy, xz) = twice * v.0;
        let yy = twice.1 * v.1;
        let yz = twice.2 * v.1;
        let zz = twice.2 * v.2;
        let Vector(wx, wy, wz) = twice * w;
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
        let determinant = x.dot(y.cross(z));
        let sign = L::select(
            determinant.less_than(determinant.constant(0.0)),
            determinant.constant(-1.0),
            determinant.constant(1.0),
        );
        let rows =
            Self { x: y.cross(z) * sign, y: z.cross(x) * sign, z: x.cross(y) * sign, origin };
        (rows, determinant.constant(1.0) / (determinant * sign + determinant.constant(TINY)))
    }

    /// The inverse of [`Frame::point`].
    #[inline(always)]
    pub fn local_point(&self, point: Vector<L>) -> Vector<L> {
        let (rows, inverse_determinant) = self.cofactors();
        let offset = point - self.origin;
        Vector(rows.x.dot(offset), rows.y.dot(offset), rows.z.dot(offset)) * inverse_determinant
    }
}

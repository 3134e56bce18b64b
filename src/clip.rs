//! Humanoid motion that belongs to no particular avatar: in a T-pose whose bones have no rotation,
//! facing +Z.

use std::ops::{Add, Mul};

use glam::{Quat, Vec3};

#[derive(Clone, Debug, Default)]
pub struct Clip {
    pub name: String,
    /// In seconds.
    pub duration: f64,
    /// By VRM 1.0 bone name.
    pub rotations: Vec<(String, Track<Quat>)>,
    pub hips: Option<HipsTrack>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct HipsTrack {
    /// In metres.
    pub positions: Track<Vec3>,
    /// Of the hips that the clip was made for. Without it, only the change of position is used.
    pub rest_height: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Step,
    Linear,
    Cubic,
}

#[derive(Clone, Debug)]
pub struct Track<T> {
    /// In order; never empty.
    pub times: Vec<f64>,
    pub values: Vec<T>,
    /// Each key's incoming and outgoing tangent, for a cubic track.
    pub tangents: Vec<[T; 2]>,
    pub interpolation: Interpolation,
}

pub trait Key: Copy + Add<Output = Self> + Mul<f32, Output = Self> {
    fn blend(self, other: Self, share: f32) -> Self;
    fn tidied(self) -> Self;
}

impl Key for Vec3 {
    fn blend(self, other: Self, share: f32) -> Self {
        self.lerp(other, share)
    }

    fn tidied(self) -> Self {
        self
    }
}

impl Key for Quat {
    fn blend(self, other: Self, share: f32) -> Self {
        // Under about 4° apart, the chord is within f32's rounding of the arc.
        if self.dot(other).abs() > 0.9995 {
            self.lerp(other, share)
        } else {
            self.slerp(other, share)
        }
    }

    fn tidied(self) -> Self {
        if self.length().is_normal() { self.normalize() } else { Self::IDENTITY }
    }
}

impl<T: Key> Track<T> {
    pub fn linear(keys: impl IntoIterator<Item = (f64, T)>) -> Self {
        let (times, values) = keys.into_iter().unzip();
        Self { times, values, tangents: Vec::new(), interpolation: Interpolation::Linear }
    }

    /// Holds its first and last values outside its keys.
    pub fn sample(&self, time: f64) -> T {
        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return self.values[next.saturating_sub(1)];
        }
        let (from, to) = (self.values[next - 1], self.values[next]);
        let span = self.times[next] - self.times[next - 1];
        let t = ((time - self.times[next - 1]) / span) as f32;
        if self.interpolation == Interpolation::Linear {
            return from.blend(to, t);
        }
        let (rest, span) = (1.0 - t, span as f32);
        let slopes = self.tangents[next - 1][1] * (span * t * rest * rest)
            + self.tangents[next][0] * (-span * t * t * rest);
        (from * (rest * rest * (1.0 + 2.0 * t)) + to * (t * t * (3.0 - 2.0 * t)) + slopes).tidied()
    }

    /// Under a linear map, with `shift` added to the values.
    pub fn mapped(&self, linear: impl Fn(T) -> T, shift: Option<T>) -> Self {
        let value =
            |&value: &T| shift.map_or(linear(value), |shift| linear(value) + shift).tidied();
        Self {
            times: self.times.clone(),
            values: self.values.iter().map(value).collect(),
            tangents: self.tangents.iter().map(|pair| pair.map(&linear)).collect(),
            interpolation: self.interpolation,
        }
    }
}

impl Clip {
    /// Whether every track ends within about 6°, or 5 cm, of where it began.
    pub fn is_cyclic(&self) -> bool {
        fn ends<T: Copy>(track: &Track<T>) -> (T, T) {
            (track.values[0], track.values[track.values.len() - 1])
        }
        let mut turns = self.rotations.iter().map(|(_, track)| ends(track));
        turns.all(|(first, last)| (first - last).length().min((first + last).length()) < 0.05)
            && self.hips.iter().map(|hips| ends(&hips.positions)).all(|(a, b)| a.distance(b) < 0.05)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_interpolation_follows_its_definition() {
        let mut track = Track::linear([(1.0, Vec3::ZERO), (3.0, Vec3::X * 8.0)]);
        assert_eq!([0.0, 1.5, 9.0].map(|time| track.sample(time).x), [0.0, 2.0, 8.0]);
        track.interpolation = Interpolation::Step;
        assert_eq!([2.9, 3.0].map(|time| track.sample(time).x), [0.0, 8.0]);
        // x = (t − 1)³
        (track.interpolation, track.tangents) =
            (Interpolation::Cubic, vec![[Vec3::ZERO; 2], [Vec3::X * 12.0; 2]]);
        assert_eq!(track.sample(2.0).x, 1.0);
    }
}

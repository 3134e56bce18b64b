//! An animation's sampler, as a track.

use forge_asset::clip::{Interpolation, Key, Track};
use forge_asset::{Result, reject, require};
use serde::Deserialize;

use crate::gltf::document::Document;

#[derive(Deserialize)]
pub struct Sampler {
    pub input: usize,
    output: usize,
    interpolation: Option<String>,
}

pub fn track<T: Key>(
    document: &Document,
    sampler: &Sampler,
    times: Vec<f64>,
    width: usize,
    key: impl Fn(&[f64]) -> T,
) -> Result<Track<T>> {
    require!(times.is_sorted(), "its key times are not in order");
    let (interpolation, stride) = match sampler.interpolation.as_deref() {
        None | Some("LINEAR") => (Interpolation::Linear, 1),
        Some("STEP") => (Interpolation::Step, 1),
        Some("CUBICSPLINE") => (Interpolation::Cubic, 3),
        Some(other) => reject!("`{other}` is not an interpolation that glTF defines"),
    };
    let rows: Vec<T> = document.table(sampler.output, width)?.rows().map(key).collect();
    require!(
        rows.len() >= stride * times.len(),
        "it has {} keys but {} values",
        times.len(),
        rows.len()
    );
    let keys = rows.chunks_exact(stride).take(times.len());
    let values = keys.clone().map(|key| key[stride / 2]).collect();
    let tangents = keys.filter(|_| stride == 3).map(|key| [key[0], key[2]]).collect();
    Ok(Track { times, values, tangents, interpolation })
}

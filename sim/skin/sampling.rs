//! Gathers chains into garments, and spreads samples over those by area.

use forge_asset::avatar::Chain;
use forge_geometry::UnionFind;

use super::garment::{Garment, Sample};
use super::mesh::Skinned;
use crate::pose::{FinalPose, Rig};
use crate::skin::Vertex;

/// On a skirt of 0.3 m², one for each square centimetre.
const SAMPLES_PER_GARMENT: usize = 3000;
/// The steps of Roberts's R2 sequence, which fills a square evenly: the powers −1 and −2 of the plastic number.
const R2_STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];

/// `swung_by` has each vertex's chain, and each face of `cloth` has a corner with one.
pub fn gather(
    skinned: &Skinned,
    rig: &Rig,
    cloth: &[[u32; 3]],
    swung_by: &[Option<usize>],
) -> Vec<Garment> {
    let chains = &rig.avatar.chains;
    let head = rig.avatar.bone("head");
    let is_hair = |chain: &Chain| rig.lineage(chain.joints[0].node).any(|node| Some(node) == head);
    let chains_of = |face: &[u32; 3]| face.map(|it| swung_by[it as usize]).into_iter().flatten();

    let mut sets = UnionFind::new(chains.len());
    for (index, chain) in chains.iter().enumerate() {
        let shares_name = |other: &Chain| {
            is_hair(other) == is_hair(chain) && (is_hair(chain) || other.name == chain.name)
        };
        sets.join(index, chains.iter().position(shares_name).unwrap_or(index));
        sets.join(index, chains.iter().position(|it| it.entry == chain.entry).unwrap_or(index));
    }
    for face in cloth {
        chains_of(face).zip(chains_of(face).skip(1)).for_each(|(a, b)| sets.join(a, b));
    }

    let body = skinned.surface(&skinned.body, FinalPose::rest(rig).worlds());
    let is_outside = |sample: &Sample| {
        let corners = sample.face.map(|vertex| skinned.vertices[vertex as usize].rest);
        !body.contains(sample.among(corners).as_dvec3())
    };
    let sample = |(face, shares): Place| {
        let corners = (0..3).filter_map(|at| Some((shares[at], swung_by[face[at] as usize]?)));
        let chain = corners.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |nearest| nearest.1);
        Sample { face, shares, chain }
    };
    let mut garments: Vec<Garment> = Vec::new();
    for own in sets.groups() {
        let is_own = |face: &&[u32; 3]| chains_of(face).next().is_some_and(|it| own.contains(&it));
        let faces = Vec::from_iter(cloth.iter().filter(is_own).copied());
        let (places, area) = spread(&skinned.vertices, &faces, SAMPLES_PER_GARMENT);
        let samples = Vec::from_iter(places.into_iter().map(sample).filter(is_outside));
        let members =
            Vec::from_iter(own.iter().map(|&chain| &chains[chain]).filter(|it| !it.is_twin));
        if samples.is_empty() || members.is_empty() {
            continue;
        }
        let is_hair = members.iter().all(|chain| is_hair(chain));
        let name = if is_hair { "hair".into() } else { name_of(&members) };
        let is_taken = garments.iter().any(|other| other.name == name);
        let name = if is_taken { members[0].subject.clone() } else { name };
        let area_per_sample = area / SAMPLES_PER_GARMENT as f64;
        garments.push(Garment { name, is_hair, chains: own, faces, samples, area_per_sample });
    }
    garments
}

/// A face, and barycentric shares of its corners.
type Place = ([u32; 3], [f32; 3]);

/// `count` places, by systematic sampling over the running sum of the faces' areas. Returns that sum too.
pub fn spread(vertices: &[Vertex], faces: &[[u32; 3]], count: usize) -> (Vec<Place>, f64) {
    let area = |face: &[u32; 3]| {
        let [a, b, c] = face.map(|vertex| vertices[vertex as usize].rest.as_dvec3());
        (b - a).cross(c - a).length() / 2.0
    };
    let total: f64 = faces.iter().map(area).sum();
    let mut samples = Vec::new();
    let mut passed = 0.0;
    for &face in faces {
        passed += area(&face);
        while (samples.len() as f64 + 0.5) * total < passed * count as f64 {
            let [u, v] = R2_STEPS.map(|step| (0.5 + step * samples.len() as f64).fract() as f32);
            let shares =
                if u + v > 1.0 { [u + v - 1.0, 1.0 - u, 1.0 - v] } else { [1.0 - u - v, u, v] };
            samples.push((face, shares));
        }
    }
    (samples, total)
}

/// What the chains' subjects start with, such as `skirt` of `skirt_01` and `skirt_02`, or else the first of them.
fn name_of(chains: &[&Chain]) -> String {
    /// A shorter start, such as the `J_` of many rigs, names nothing.
    const FEWEST_LETTERS: usize = 4;
    let first = &chains[0].subject;
    let is_common = |end: &usize| chains.iter().all(|it| it.subject.starts_with(&first[..*end]));
    let ends = first.char_indices().map(|(at, letter)| at + letter.len_utf8());
    let common = &first[..ends.take_while(is_common).last().unwrap_or(0)];
    let title = common.split(" (").next().unwrap_or(common);
    let title = title.trim_end_matches(|letter: char| !letter.is_alphabetic());
    let is_name = chains.len() > 1 && (title.len() >= FEWEST_LETTERS || title == chains[0].name);
    if is_name { title.into() } else { first.clone() }
}

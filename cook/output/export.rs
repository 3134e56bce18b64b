//! Writes the bodies into a copy of the source, and has the result read back.

use std::ops::Range;

use forge_asset::additions::NewBody;
use forge_asset::{Asset, Target, limits};
use forge_formats::gltf::Output;
use forge_formats::{Files, Imported};

use super::bodies::Gathered;
use super::cooked::Cooked;
use super::verify;
use crate::error::Result;
use crate::remark::Warning;

/// A file takes kilobytes for each collider while it is read. One with more than this many is read back
/// as several, each with a share of them.
const COLLIDERS_AT_ONCE: usize = 50_000;

/// `art` is the source's, as it was cooked. Fills in the bytes, and adds warnings and shortfalls.
pub fn write(
    source: &Imported,
    art: &Asset,
    files: &dyn Files,
    gathered: Gathered,
    target: Target,
    cooked: &mut Cooked,
) -> Result<()> {
    let Gathered { bodies, promises } = gathered;
    let write = |bodies: &[NewBody]| {
        let mut output = Output::of(source, files)?;
        output.add_bodies(source, bodies, target);
        Ok::<_, forge_asset::Error>(output)
    };
    let colliders: usize = bodies.iter().map(|body| body.colliders.len()).sum();
    let at_once = at_once(source.nodes.len());
    if colliders > at_once {
        for share in promises.chunk_by(|a, b| a.first / at_once == b.first / at_once) {
            let last = &share[share.len() - 1];
            let bodies = with_colliders(&bodies, share[0].first..last.first + last.count);
            let bytes = write(&bodies)?.finish()?;
            cooked
                .shortfalls
                .extend(verify::shortfalls(&bytes, files, art, &bodies, share, target)?);
        }
    }

    let mut output = write(&bodies)?;
    cooked.warnings.extend(output.warnings.drain(..).map(Warning::OfFormat));
    if limits::NODES.check(output.count_nodes() as u64).is_err() {
        cooked.warnings.push(Warning::TooManyNodes { most: limits::NODES.most });
    }
    // Writing the text out is the peak of a large cook's memory.
    let unread = (colliders <= at_once).then_some((bodies, promises));
    cooked.bytes = output.finish()?;
    if let Some((bodies, promises)) = unread {
        let bytes = &cooked.bytes;
        cooked
            .shortfalls
            .extend(verify::shortfalls(bytes, files, art, &bodies, &promises, target)?);
    }

    Ok(())
}

/// Each share is read with all the source's nodes, so shares grow with those, as far as the limit allows.
/// A collider may bring a body's node, and a share may run over.
fn at_once(source_nodes: usize) -> usize {
    let room = (limits::NODES.most as usize).saturating_sub(source_nodes) / 3;
    COLLIDERS_AT_ONCE.max(2 * source_nodes).min(room).max(1)
}

/// The bodies with only those of their colliders that are in a range of all of them.
fn with_colliders(bodies: &[NewBody], range: Range<usize>) -> Vec<NewBody> {
    let mut first = 0;
    let mut share = Vec::new();
    for NewBody { motion, scene, art, colliders, replaces, is_hitbox } in bodies {
        let [start, end] =
            [range.start, range.end].map(|it| it.saturating_sub(first).min(colliders.len()));
        first += colliders.len();
        if start < end {
            let colliders = colliders[start..end].to_vec();
            share.push(NewBody {
                motion: motion.clone(),
                scene: *scene,
                art: art.clone(),
                replaces: replaces.clone(),
                is_hitbox: *is_hitbox,
                colliders,
            });
        }
    }
    share
}

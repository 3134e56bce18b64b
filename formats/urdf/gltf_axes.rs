//! glTF's Y is up. Drake turns such a mesh so that its Z is, and most other readers of URDF do not.

use forge_geometry::Aabb;
use glam::DAffine3;

use crate::robot::{Geom, Link, Y_TO_Z, meshes};
use crate::xml::Tree;

/// The file does not say which it was made for, so the turn is made if that at least halves the distance between the boxes of the art
/// and of the collision shapes.
pub fn turn_if_meant(tree: &Tree, links: &mut [Link]) {
    let is_gltf = |geom: &Geom| {
        let meshes = tree.tagged(geom.element, "geometry").filter_map(|it| tree.child(it, "mesh"));
        let mut files = meshes.filter_map(|it| it.attributes.get("filename"));
        files.any(|file| matches!(&*meshes::extension(file), "glb" | "gltf"))
    };
    let misfit = |link: &Link, turn: DAffine3| {
        let bounds = |is_art: bool| {
            let geoms = link.geoms.iter().filter(|it| it.is_art == is_art);
            let own = |it: &Geom| {
                let place = if is_gltf(it) { it.place * turn } else { it.place };
                Geom { place, ..it.clone() }.drawn().bounds()
            };
            geoms.map(own).fold(Aabb::EMPTY, Aabb::union)
        };
        let (art, shapes) = (bounds(true), bounds(false));
        Some(art.min.distance(shapes.min) + art.max.distance(shapes.max))
            .filter(|it| it.is_finite())
    };
    let tells = |link: &&Link| link.art().any(is_gltf) && link.solids().any(|it| !is_gltf(it));
    let turn = DAffine3::from_mat3(Y_TO_Z);
    let [plain, turned] = [DAffine3::IDENTITY, turn]
        .map(|turn| links.iter().filter(tells).filter_map(|it| misfit(it, turn)).sum::<f64>());
    if turned < plain / 2.0 {
        let geoms = links.iter_mut().flat_map(|link| &mut link.geoms);
        geoms.filter(|geom| is_gltf(geom)).for_each(|geom| geom.place *= turn);
    }
}

//! Each kind of search, on shapes whose answer is known.

use std::num::NonZeroUsize;

use forge_asset::physics::BodyKind;
use forge_asset::{Shape, Target};
use forge_fixtures::{Scene, props};
use forge_formats::{Imported, NoFiles};
use forge_geometry::Mesh;
use glam::dvec3;

use super::*;
use crate::goal::{Asked, Limit, ShapeChoice};
use crate::plan::{Shapes, plan};

fn search(mesh: &Mesh, asked: Asked) -> Shapes {
    let asset = Imported::from_gltf(&Scene::of("Art", mesh).glb(), &NoFiles).unwrap();
    let plan =
        plan(&asset, &Brief { rules: &asked, clips: &[], target: Target::Gltf, progress: &|_| () })
            .unwrap();
    let passages = PassageMap::of(&asset, &plan);
    let batch = &batches(&asset, &plan.alone, &passages)[0];
    choice::shapes(&batch.job(&asset, &passages), batch.pieces[0]).unwrap()
}

fn names(shapes: &Shapes) -> Vec<&str> {
    shapes.placed.iter().map(|(shape, _)| shape.name()).collect()
}

fn triangles(shapes: &Shapes) -> usize {
    let [(Shape::Mesh(mesh), _)] = &shapes.placed[..] else { panic!("{:?}", names(shapes)) };
    mesh.faces.len()
}

fn elbow() -> Mesh {
    props::lattice([&[0.0, 1.0, 2.0], &[0.0, 1.0, 2.0], &[0.0, 1.0]], |at| at.x < 1.0 || at.y < 1.0)
}

#[test]
fn a_box_gets_a_box_and_concave_art_gets_a_mesh_unless_it_moves() {
    assert_eq!(names(&search(&props::cube(), Asked::default())), ["box"]);
    assert_eq!(names(&search(&elbow(), Asked::default())), ["mesh"]);
    assert_eq!(
        search(&elbow(), Asked { body: BodyKind::Dynamic, ..Asked::default() }).placed.len(),
        2
    );
}

#[test]
fn a_flat_grid_becomes_two_triangles() {
    let grid = props::grid(8, 8, |u, v| dvec3(u, 0.0, v));
    assert_eq!(
        triangles(&search(&grid, Asked { shape: ShapeChoice::Mesh, ..Asked::default() })),
        2
    );
}

#[test]
fn a_budget_of_triangles_is_nearly_spent_and_gives_its_error() {
    let found = search(&props::torus(32), Asked { triangles: Some(200), ..Asked::default() });
    assert!((150..=200).contains(&triangles(&found)) && found.error.is_some());
}

#[test]
fn a_cap_that_defeats_the_tolerance_is_the_shortfalls_limit() {
    let asked =
        Asked { shape: ShapeChoice::Convex, max_hulls: NonZeroUsize::new(1), ..Asked::default() };
    let shortfall = search(&elbow(), asked).shortfall;
    assert!(
        matches!(shortfall, Some(Shortfall::Parts { count: 1, limit: Some(Limit::MaxHulls), .. })),
        "{shortfall:?}"
    );
}

//! The same model in every format, through the binary.

use forge_fixtures::formats::fbx::Fbx;
use forge_fixtures::formats::{collada, obj, text_stl};
use forge_fixtures::{Scene, props};
use forge_geometry::Mesh;

use crate::support::{Sandbox, assert_near, collider_surface};

/// Each file's name and bytes, in metres with Y up.
fn in_every_format(parts: &[(&str, Mesh)]) -> [(&'static str, Vec<u8>); 4] {
    let joined = |write: &dyn Fn(&str, &Mesh) -> String| -> String {
        parts.iter().map(|(name, mesh)| write(name, mesh)).collect()
    };
    let mut fbx = Fbx::new(&[]);
    for (name, mesh) in parts {
        let geometry = fbx.geometry(mesh);
        fbx.node(name, Fbx::ROOT, &[geometry], &[]);
    }
    let nodes = joined(&|name, _| collada::node(name, "", name));
    [
        ("model.obj", joined(&obj).into()),
        ("model.stl", joined(&text_stl).into()),
        ("model.fbx", fbx.binary()),
        ("model.dae", collada::file("", &joined(&collada::geometry), &nodes).into()),
    ]
}

#[test]
fn every_format_gives_the_collider_of_the_glb() {
    let expected = collider_surface(&Sandbox::with(&Scene::of("Wall", &props::wall())).cook(""));
    let expected = Mesh::of(expected.triangles().iter().copied());
    for (name, bytes) in in_every_format(&[("Wall", props::wall())]) {
        let sandbox = Sandbox::new();
        sandbox.write(name, bytes);
        sandbox.forge(&format!("cook {name} -o out")).exits(0);
        sandbox.forge("audit out").exits(0);
        let collider = collider_surface(&sandbox.asset("out/model.glb"));
        let collider = Mesh::of(collider.triangles().iter().copied());
        assert_eq!(collider.faces.len(), expected.faces.len(), "{name}");
        assert_near(collider.volume(), expected.volume(), 1e-6);
    }
}

#[test]
fn collider_names_count_in_every_format() {
    // The hull of a wall closes its door.
    for (collider, status) in [("Wall-colonly", 0), ("UCX_Wall_00", 1)] {
        for (name, bytes) in in_every_format(&[("Wall", props::wall()), (collider, props::wall())])
        {
            let sandbox = Sandbox::new();
            sandbox.write(name, bytes);
            let run = sandbox.forge(&format!("audit {name} --csv -")).exits(status);
            assert_eq!(run.row("check", "phantom").text("subject"), "Wall", "{name}");
        }
    }
}
